// The polynomials that ML-DSA expands from a key's seeds (FIPS 204, section 7.3), one lane to each.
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

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
