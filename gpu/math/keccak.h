// Keccak-f[1600] and SHAKE256 (FIPS 202), one state to a thread.
#pragma once

#include <span>

#include "gpu/base/portable.h"

namespace gpusign {

using KeccakState = std::array<uint64_t, 25>;

// The round constants of ι (FIPS 202, Algorithms 5 and 6).
constexpr std::array<uint64_t, 24> make_keccak_round_constants() {
  std::array<uint64_t, 24> constants{};
  unsigned lfsr = 1;
  for (uint64_t& constant : constants) {
    for (int j = 0; j < 7; ++j) {
      constant |= uint64_t{lfsr & 1} << ((1 << j) - 1);
      lfsr = lfsr << 1 ^ (lfsr >> 7) * 0x171;
    }
  }
  return constants;
}
GPUSIGN_TABLE(keccak_round_constants, make_keccak_round_constants())

GPUSIGN_HD void keccak_permute(KeccakState& state) {
#ifdef __CUDA_ARCH__
  GPUSIGN_UNROLL(1)  // A kernel that hashes in several places must fit the instruction cache.
#else
  GPUSIGN_UNROLL(2)
#endif
  for (int round = 0; round < 24; ++round) {
    std::array<uint64_t, 5> parity;
    GPUSIGN_UNROLL(5)
    for (int x = 0; x < 5; ++x) {
      parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
    }
    GPUSIGN_UNROLL(25)
    for (int i = 0; i < 25; ++i) {  // theta
      state[i] ^= parity[(i + 4) % 5] ^ rotate_left(parity[(i + 1) % 5], 1);
    }

    KeccakState moved;
    moved[0] = state[0];
    int x = 1;
    int y = 0;
    GPUSIGN_UNROLL(24)
    for (int step = 1; step <= 24; ++step) {  // rho and pi follow the same orbit
      const int next_y = (2 * x + 3 * y) % 5;
      moved[y + 5 * next_y] = rotate_left(state[x + 5 * y], step * (step + 1) / 2 % 64);
      x = y;
      y = next_y;
    }

    GPUSIGN_UNROLL(25)
    for (int i = 0; i < 25; ++i) {  // chi
      const int row = i - i % 5;
      state[i] = moved[i] ^ (~moved[row + (i + 1) % 5] & moved[row + (i + 2) % 5]);
    }
    state[0] ^= keccak_round_constants()[round];
  }
}

// The rates of SHAKE128 and SHAKE256 in 64-bit words, and the two ends of their padding.
inline constexpr int kShake128Words = 21;
inline constexpr int kShake256Words = 17;
inline constexpr uint64_t kShakeSuffix = 0x1f;
inline constexpr uint64_t kKeccakLastBit = uint64_t{1} << 63;

// Absorbs prefix ‖ message into a new SHAKE256 state and pads it. The next permutation gives the
// first block of output. `message` is 8-aligned and readable up to a multiple of 8 bytes.
template <size_t kPrefixWords>
GPUSIGN_HD KeccakState shake256_absorb(const std::array<uint64_t, kPrefixWords>& prefix,
                                       const uint8_t* message, uint32_t size) {
  static_assert(kPrefixWords < kShake256Words);
  KeccakState state{};
  GPUSIGN_UNROLL(17)
  for (int i = 0; i < int{kPrefixWords}; ++i) state[i] = prefix[i];

  const auto whole_words = static_cast<int>(size / 8);
  const uint32_t tail_bits = size % 8 * 8;
  uint64_t tail = kShakeSuffix << tail_bits;
  if (tail_bits != 0) {
    tail |= load_aligned<uint64_t>(message + (size & ~7U)) & ((uint64_t{1} << tail_bits) - 1);
  }
  for (int first = -static_cast<int>(kPrefixWords);; first += kShake256Words) {
    GPUSIGN_UNROLL(17)
    for (int i = 0; i < kShake256Words; ++i) {
      const int word = first + i;
      if (word >= 0 && word < whole_words) {
        state[i] ^= load_aligned<uint64_t>(message + ptrdiff_t{8} * word);
      }
      if (word == whole_words) state[i] ^= tail;
    }
    if (whole_words < first + kShake256Words) break;
    keccak_permute(state);
  }
  state[kShake256Words - 1] ^= kKeccakLastBit;
  return state;
}

// shake256_absorb for `size` bytes that lie anywhere. word(i) gives eight of them, with zeros past
// the end.
template <class Word>
GPUSIGN_HD KeccakState shake256_absorb_words(int size, const Word& word) {
  KeccakState state{};
  for (int first = 0;; first += kShake256Words) {
    std::array<uint64_t, kShake256Words> block;
    GPUSIGN_UNROLL(1)
    for (int i = 0; i < kShake256Words; ++i) {
      block[i] = word(first + i) | (first + i == size / 8 ? kShakeSuffix << size % 8 * 8 : 0);
    }
    GPUSIGN_UNROLL(17)
    for (int i = 0; i < kShake256Words; ++i) state[i] ^= block[i];
    if (size / 8 < first + kShake256Words) break;
    keccak_permute(state);
  }
  state[kShake256Words - 1] ^= kKeccakLastBit;
  return state;
}

// The first kWords of output from a padded state.
template <size_t kWords>
GPUSIGN_HD std::array<uint64_t, kWords> shake256_squeeze(KeccakState state) {
  static_assert(kWords <= kShake256Words);
  keccak_permute(state);
  std::array<uint64_t, kWords> words;
  GPUSIGN_UNROLL(17)
  for (size_t i = 0; i < kWords; ++i) words[i] = state[i];
  return words;
}

// Absorbs whole blocks on the host, with the instruction set in use.
void shake256_absorb_blocks(KeccakState& state, std::span<const uint8_t> blocks);

// Incremental SHAKE256 for the host: absorb any number of times, then squeeze.
class Shake256 {
 public:
  Shake256() = default;
  Shake256(const Shake256&) = delete;
  Shake256& operator=(const Shake256&) = delete;
  ~Shake256() { explicit_bzero(state_.data(), sizeof state_); }

  void absorb(std::span<const uint8_t> bytes) {
    for (size_t at = 0; at < bytes.size();) {
      if (const size_t whole = (bytes.size() - at) / kRate * kRate; offset_ == 0 && whole != 0) {
        shake256_absorb_blocks(state_, bytes.subspan(at, whole));
        at += whole;
        continue;
      }
      const size_t step = offset_ % 8 == 0 && bytes.size() - at >= 8 ? 8 : 1;
      uint64_t word = bytes[at];
      if (step == 8) std::memcpy(&word, &bytes[at], 8);
      state_[offset_ / 8] ^= word << (offset_ % 8 * 8);
      at += step;
      offset_ += step;
      if (offset_ == kRate) next_block();
    }
  }

  // What shake256_absorb gives for the same input.
  [[nodiscard]] KeccakState padded_state() const {
    KeccakState padded = state_;
    padded[offset_ / 8] ^= kShakeSuffix << (offset_ % 8 * 8);
    padded[kShake256Words - 1] ^= kKeccakLastBit;
    return padded;
  }

  void squeeze(std::span<uint8_t> out) {
    if (!squeezing_) {
      state_ = padded_state();
      offset_ = kRate;
      squeezing_ = true;
    }
    for (uint8_t& byte : out) {
      if (offset_ == kRate) next_block();
      byte = static_cast<uint8_t>(state_[offset_ / 8] >> (offset_ % 8 * 8));
      ++offset_;
    }
  }

 private:
  static constexpr size_t kRate = size_t{8} * kShake256Words;

  void next_block() {
    keccak_permute(state_);
    offset_ = 0;
  }

  KeccakState state_{};
  size_t offset_ = 0;
  bool squeezing_ = false;
};

}  // namespace gpusign
