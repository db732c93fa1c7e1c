// SHA-2 and Keccak in plain vector lanes, one state to a lane.
#include "gpu/math/lane_hashes.h"

#include "gpu/math/vector/keccak.h"
#include "gpu/math/vector/transpose.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::inline HWY_NAMESPACE {
namespace {

template <std::array<int, 3> kCounts, bool kShiftsLast, class V>
HWY_INLINE V sigma(V x) {
  constexpr int kBits = 8 * sizeof(hn::TFromV<V>);
  const V last =
      kShiftsLast ? hn::ShiftRight<kCounts[2]>(x) : rotate_lanes_left<kBits - kCounts[2]>(x);
  return hn::Xor3(rotate_lanes_left<kBits - kCounts[0]>(x),
                  rotate_lanes_left<kBits - kCounts[1]>(x), last);
}

// The bits of `yes` where `mask` has ones, and elsewhere those of `no`.
template <class V>
HWY_INLINE V choose(V mask, V yes, V no) {
  return no ^ (mask & (yes ^ no));  // One instruction with AVX-512 or NEON.
}

template <class Word>
HWY_FLATTEN void compress(const Sliced<Word, 8>& from, const Sliced<Word, 16>& block,
                          Sliced<Word, 8>& to, int lanes) {
  using S = Sha2Shape<Word>;
  for (int lane = 0; lane < lanes; lane += kLanesOf<Word>) {
    std::array<Vec<Word>, 8> v;
    std::array<Vec<Word>, 16> w;
    unrolled<8>([&](auto i) HWY_ATTR { v[i] = load(&from[i][lane]); });
    unrolled<16>([&](auto i) HWY_ATTR { w[i] = load(&block[i][lane]); });
    for (int first = 0; first < S::kRounds; first += 16) {
      unrolled<16>([&](auto i) HWY_ATTR {
        // The working variables stay where they are, and their names move.
        const auto named = [&](int letter) HWY_ATTR -> Vec<Word>& { return v[(letter - i) & 7]; };
        const Vec<Word> a = named(0);
        const Vec<Word> e = named(4);
        const Vec<Word> t1 = named(7) + splat(sha2_round_constant<Word>(first + i)) + w[i] +
                             choose(e, named(5), named(6)) + sigma<S::kBig1, false>(e);
        named(3) += t1;
        named(7) = t1 + choose(a ^ named(1), named(2), named(1)) + sigma<S::kBig0, false>(a);
        if (first + 16 < S::kRounds) {
          w[i] += sigma<S::kSmall0, true>(w[(i + 1) % 16]) + w[(i + 9) % 16] +
                  sigma<S::kSmall1, true>(w[(i + 14) % 16]);
        }
      });
    }
    unrolled<8>([&](auto i) HWY_ATTR { store(v[i] + load(&from[i][lane]), &to[i][lane]); });
  }
}

template <class Word>
HWY_FLATTEN void load_blocks(const std::array<const uint8_t*, kHashLanes>& from,
                             Sliced<Word, 16>& block, int lanes) {
  constexpr int kWidth = kLanesOf<Word>;
  alignas(16) static constexpr auto kSwap = [] {
    std::array<uint8_t, 16> sources{};
    for (size_t i = 0; i < sources.size(); ++i)
      sources[i] = static_cast<uint8_t>(i ^ (sizeof(Word) - 1));
    return sources;
  }();
  const auto swap = hn::LoadDup128(kFull<uint8_t>, kSwap.data());
  for (int lane = 0; lane < lanes; lane += kWidth) {
    for (int word = 0; word < 16; word += kWidth) {
      std::array<Vec<Word>, kWidth> square;
      unrolled<kWidth>([&](auto i) HWY_ATTR {
        const uint8_t* bytes = from[lane + i] + word * sizeof(Word);
        square[i] = as_lanes_of<Word>(hn::TableLookupBytes(load(bytes), swap));
      });
      transpose(square);
      unrolled<kWidth>([&](auto i) HWY_ATTR { store(square[i], &block[word + i][lane]); });
    }
  }
}

void permute(Sliced<uint64_t, 25>& states, int lanes) {
  Sponges sponges;
  for (int lane = 0; lane < lanes; lane += kSponges) {
    for (int i = 0; i < 25; ++i) store(load(&states[i][lane]), sponges.words[i].data());
    sponges.permute();
    for (int i = 0; i < 25; ++i) store(load(sponges.words[i].data()), &states[i][lane]);
  }
}

}  // namespace
}  // namespace gpusign::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace gpusign {

template <InstructionSet kSet>
LaneHashes plain_lane_hashes() {
  return {compress<uint32_t>, compress<uint64_t>,    permute,
          absorb_into_one,    load_blocks<uint32_t>, load_blocks<uint64_t>};
}
template LaneHashes plain_lane_hashes<kThisSet>();

}  // namespace gpusign
