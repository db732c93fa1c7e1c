#include "gpu/math/vector/keccak.h"

#include <algorithm>
#include <bit>

HWY_BEFORE_NAMESPACE();
namespace gpusign::inline HWY_NAMESPACE {
namespace {

// What a round needs of a Word beside ^, in a vector and in an ordinary register.
template <int kCount>
HWY_INLINE uint64_t rotated(uint64_t word) {
  return std::rotl(word, kCount);
}
template <int kCount, class V>
HWY_INLINE V rotated(V words) {
  return rotate_lanes_left<kCount>(words);
}

HWY_INLINE uint64_t xor3(uint64_t a, uint64_t b, uint64_t c) { return a ^ b ^ c; }
template <class V>
HWY_INLINE V xor3(V a, V b, V c) {
  return hn::Xor3(a, b, c);
}

// χ for one word, from it and the next two of its row: a ^ (~b & c).
HWY_INLINE uint64_t chi(uint64_t a, uint64_t b, uint64_t c) { return a ^ (~b & c); }
template <class V>
HWY_INLINE V chi(V a, V b, V c) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (sizeof(V) == 64) return V{_mm512_ternarylogic_epi64(a.raw, b.raw, c.raw, 0xd2)};
#endif
  return a ^ hn::AndNot(b, c);
}

template <class Word>
HWY_INLINE Word word_of(uint64_t value) {
  if constexpr (std::is_integral_v<Word>) {
    return value;
  } else {
    return hn::Set(hn::DFromV<Word>(), value);
  }
}

// For each word after rho and pi: where it was, and how far it is rotated.
struct Move {
  int from;
  int rotation;
};
constexpr auto kMoves = [] {
  std::array<Move, 25> moves{};
  for (int step = 1, x = 1, y = 0; step <= 24; ++step) {
    const int next_y = (2 * x + 3 * y) % 5;
    moves[y + 5 * next_y] = {x + 5 * y, step * (step + 1) / 2 % 64};
    x = std::exchange(y, next_y);
  }
  return moves;
}();

// The parity of each column, for θ.
template <class Word>
HWY_INLINE std::array<Word, 5> parity_of(const std::array<Word, 25>& a) {
  std::array<Word, 5> parity;
  unrolled<5>([&](auto x) HWY_ATTR {
    parity[x] = xor3(xor3(a[x], a[x + 5], a[x + 10]), a[x + 15], a[x + 20]);
  });
  return parity;
}

// One round of Keccak-f (FIPS 202, section 3.3), a plane of output at a time so that few values are
// live. `parity` is that of `in`, and becomes that of `out`.
template <class Word>
HWY_INLINE void round(const std::array<Word, 25>& in, std::array<Word, 25>& out,
                      std::array<Word, 5>& parity, uint64_t constant) {
  std::array<Word, 5> theta;
  unrolled<5>([&](auto x)
                  HWY_ATTR { theta[x] = parity[(x + 4) % 5] ^ rotated<1>(parity[(x + 1) % 5]); });
  unrolled<5>([&](auto y) HWY_ATTR {
    std::array<Word, 5> moved;
    unrolled<5>([&](auto x) HWY_ATTR {
      constexpr Move kMove = kMoves[x + 5 * decltype(y)::value];
      moved[x] = rotated<kMove.rotation>(in[kMove.from] ^ theta[kMove.from % 5]);
    });
    unrolled<5>([&](auto x) HWY_ATTR {
      Word word = chi(moved[x], moved[(x + 1) % 5], moved[(x + 2) % 5]);
      if (x == 0 && y == 0) word = word ^ word_of<Word>(constant);
      out[x + 5 * y] = word;
      if constexpr (kThisSet != InstructionSet::kAvx512) {
        parity[x] = y == 0 ? word : parity[x] ^ word;
      }
    });
  });
  // With three inputs to an instruction and every word in a register, it is cheaper afterwards.
  if constexpr (kThisSet == InstructionSet::kAvx512) parity = parity_of(out);
}

template <class Word>
HWY_INLINE void permute_words(std::array<Word, 25>& even) {
  std::array<Word, 25> odd;
  std::array<Word, 5> parity = parity_of(even);
  for (int i = 0; i < 24; i += 2) {
    round(even, odd, parity, keccak_round_constants()[i]);
    round(odd, even, parity, keccak_round_constants()[i + 1]);
  }
}

// Copies bytes [first, first + size) of the joined parts, as far as they reach.
void copy_window(const Parts& parts, size_t first, size_t size, uint8_t* out) {
  size_t start = 0;
  for (const std::span<const uint8_t> part : parts) {
    const size_t from = std::max(start, first);
    const size_t to = std::min(start + part.size(), first + size);
    if (from < to) std::memcpy(out + (from - first), &part[from - start], to - from);
    start += part.size();
  }
}

}  // namespace

HWY_FLATTEN void Sponges::permute() {
  std::array<Vec<uint64_t>, 25> state;
  unrolled<25>([&](auto i) HWY_ATTR { state[i] = load(words[i].data()); });
  permute_words(state);
  unrolled<25>([&](auto i) HWY_ATTR { store(state[i], words[i].data()); });
}

// AVX-512 has a register for each word, and rotations and logic of three inputs. Elsewhere the
// ordinary registers are faster.
HWY_FLATTEN void absorb_into_one(KeccakState& state, std::span<const uint8_t> blocks) {
  using Narrow = hn::Vec<hn::Full128<uint64_t>>;
  using Word = std::conditional_t<kThisSet == InstructionSet::kAvx512, Narrow, uint64_t>;
  std::array<Word, 25> words;
  unrolled<25>([&](auto i) HWY_ATTR { words[i] = word_of<Word>(state[i]); });
  for (size_t at = 0; at < blocks.size(); at += size_t{8} * kShake256Words) {
    unrolled<kShake256Words>([&](auto i) HWY_ATTR {
      words[i] = words[i] ^ word_of<Word>(load_aligned<uint64_t>(&blocks[at + 8 * i]));
    });
    permute_words(words);
  }
  unrolled<25>([&](auto i) HWY_ATTR {
    state[i] = std::bit_cast<std::array<uint64_t, sizeof(Word) / 8>>(words[i])[0];
  });
}

// A shorter input starts to be absorbed later, so that all lanes end together.
void Sponges::absorb(std::span<const Parts> inputs, int rate) {
  const size_t block_bytes = size_t{8} * rate;
  std::array<size_t, kSponges> sizes{};
  for (size_t lane = 0; lane < inputs.size(); ++lane) {
    for (const std::span<const uint8_t> part : inputs[lane]) sizes[lane] += part.size();
  }
  words = {};
  std::array<std::array<uint8_t, size_t{8} * kShake128Words>, kSponges> blocks;
  const size_t most = *std::max_element(sizes.begin(), sizes.end()) / block_bytes;
  for (size_t to_follow = most;; --to_follow) {
    blocks = {};
    for (size_t lane = 0; lane < inputs.size(); ++lane) {
      const size_t last = sizes[lane] / block_bytes;
      if (last < to_follow) continue;
      if (last == to_follow && last != most) set(static_cast<int>(lane), {});
      copy_window(inputs[lane], (last - to_follow) * block_bytes, block_bytes, blocks[lane].data());
      if (to_follow == 0) blocks[lane][sizes[lane] % block_bytes] = kShakeSuffix;
    }
    for (int i = 0; i < rate; ++i) {
      for (int lane = 0; lane < kSponges; ++lane) {
        words[i][lane] ^= load_aligned<uint64_t>(&blocks[lane][size_t{8} * i]);
      }
    }
    if (to_follow == 0) break;
    permute();
  }
  for (uint64_t& word : words[rate - 1]) word ^= kKeccakLastBit;
  explicit_bzero(&blocks, sizeof blocks);
}

}  // namespace gpusign::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
