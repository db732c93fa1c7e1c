// What ML-DSA expands from seeds (FIPS 204, section 7.3), one lane to a polynomial.
#pragma once

#include "gpu/schemes/ml_dsa/sampling.h"
#include "gpu/schemes/ml_dsa/vector/codec.h"
#include "gpu/schemes/ml_dsa/vector/hashes.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

// One entry of Â, and where it goes.
struct MatrixEntry {
  const uint8_t* rho;
  int row;
  int column;
  Poly* prepared;
};

// RejNTTPoly (Algorithm 30) for the first `count` lanes. ρ is public, so this may branch.
HWY_NOINLINE inline void expand_entries(const PerLane<MatrixEntry>& entries, int count) {
  constexpr int kWords = 5 * kShake128Words;
  constexpr int kCandidates = 8 * kWords / 3;
  PerLane<Padded<8 * kWords>> streams;
  Sponges sponges;
  absorb_words(sponges, per_lane(count, [&](int lane) -> const void* { return entries[lane].rho; }),
               kRhoBytes / 8, kShake128Words, per_lane(count, [&](int lane) {
                 return kShakeSuffix << 16 | entries[lane].row << 8 | entries[lane].column;
               }));
  squeeze_words(sponges, per_lane(count, [&](int lane) -> void* { return &streams[lane]; }), kWords,
                kShake128Words);

  for (int lane = 0; lane < count; ++lane) {
    alignas(64) std::array<int32_t, kDegree + kWidth> values;
    int found = 0;
    for (int at = 0; found < kDegree && at + kWidth <= kCandidates; at += kWidth) {
      const Ints candidates = load_fields<24>(&streams[lane][3 * at]) & splat(0x7fffff);
      store(candidates, &values[found]);
      if (all_below(candidates, kQ)) {
        found += kWidth;
        continue;
      }
      for (int from = found, end = found + kWidth; from < end; ++from) {
        values[found] = values[from];
        found += static_cast<int>(values[from] < kQ);
      }
    }
    const MatrixEntry& entry = entries[lane];
    if (found < kDegree) {  // Less than once in 2^80 entries.
      rej_ntt_poly(entry.rho, entry.row, entry.column,
                   [&](int i, int32_t value) { values[i] = value; });
    }
    prepare_values(values.data(), *entry.prepared);
  }
}

// SampleInBall (Algorithm 29), a lane to each challenge. That of a rejected attempt is never
// published, so no address or branch depends on a byte that is used. Skipping a byte reveals only a
// byte that is not.
class Challenges {
 public:
  // Draws each lane's positions and signs, from the first `words` of its c̃.
  HWY_NOINLINE void sample(Sponges& sponges, const PerLane<const void*>& c_tilde, int words,
                           int tau) {
    tau_ = tau;
    absorb_words(sponges, c_tilde, words);
    const auto outputs = per_lane(kSponges, [&](int lane) -> void* { return &blocks_[lane]; });
    PerLane<int> drawn{};
    for (size_t skipped = 8; *std::ranges::min_element(drawn) < tau; skipped = 0) {
      squeeze_words(sponges, outputs, kShake256Words);
      for (int lane = 0; lane < kSponges; ++lane) {
        if (skipped != 0) signs_[lane] = load_aligned<uint64_t>(blocks_[lane].data());
        int count = drawn[lane];
        for (size_t byte = skipped; byte < blocks_[lane].size() && count < tau; ++byte) {
          const uint8_t j = blocks_[lane][byte];
          draws_[lane][count] = j;
          count += static_cast<int>(made_public(j <= kDegree - tau + count, kWhySkipped));
        }
        drawn[lane] = count;
      }
    }
  }

  // The NTT of a lane's c.
  HWY_NOINLINE HWY_FLATTEN void transform(int lane, Poly& c) {
    place(draws_[lane]);
    // Coefficient p is a signed field of two bits: field p / 16 of word p % 16.
    std::array<Ints, 16 / kWidth> words;
    for (Ints& word : words) word = splat(0);
    for (int k = 0; k < tau_; ++k) {
      const auto value = static_cast<uint32_t>(1 + 2 * (signs_[lane] >> k & 1));
      const Ints field = splat(static_cast<int32_t>(value << places_[k] / 16 * 2));
      const Ints word = splat(places_[k] % 16);
      unrolled<16 / kWidth>([&](auto i) HWY_ATTR {
        words[i] |= hn::IfThenElseZero(word == hn::Iota(kFull<int32_t>, i * kWidth), field);
      });
    }
    for (int first = kDegree - 16; first >= 0; first -= 16) {
      unrolled<16 / kWidth>([&](auto i) HWY_ATTR {
        store(hn::ShiftRight<30>(words[i]), &c[first + i * kWidth]);
        words[i] = hn::ShiftLeft<2>(words[i]);
      });
    }
    ntt(c);
  }

 private:
  static constexpr int kMostDraws = 64;
  using Draws = std::array<uint8_t, kMostDraws>;

  // Finds where each ±1 ends up.
  // Draw k puts its own at j, and moves any that was there to 256 - τ + k.
  HWY_INLINE void place(const Draws& draws) {
    constexpr int kBytes = kLanesOf<uint8_t>;
    std::array<Vec<uint8_t>, kMostDraws / kBytes> places;
    unrolled<kMostDraws / kBytes>([&](auto i) HWY_ATTR { places[i] = load(&draws[i * kBytes]); });
    Vec<int8_t> step = splat<int8_t>(0);
    for (int k = 0; k < tau_; ++k, step += splat<int8_t>(1)) {
      const auto j = splat(draws[k]);
      const auto moved = as_lanes_of<uint8_t>(step) - splat(static_cast<uint8_t>(tau_));
      unrolled<kMostDraws / kBytes>([&](auto i) HWY_ATTR {
        const auto earlier =
            hn::RebindMask(kFull<uint8_t>, hn::Iota(kFull<int8_t>, i * kBytes) < step);
        places[i] = hn::IfThenElse(hn::And(earlier, places[i] == j), moved, places[i]);
      });
    }
    unrolled<kMostDraws / kBytes>([&](auto i) HWY_ATTR { store(places[i], &places_[i * kBytes]); });
  }

  PerLane<Draws> draws_;
  Draws places_;
  PerLane<std::array<uint8_t, size_t{8} * kShake256Words>> blocks_;
  PerLane<uint64_t> signs_;
  int tau_;
};

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
