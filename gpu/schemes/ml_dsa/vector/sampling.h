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

// Moves the chosen lanes to the front. Without AVX-512, hn::Compress would copy its table to the
// stack in every call.
HWY_INLINE Ints compress(Ints x, hn::Mask<hn::ScalableTag<int32_t>> chosen) {
#if HWY_TARGET == HWY_AVX3
  return hn::Compress(x, chosen);
#else
  static constexpr auto kSources = [] {
    std::array<Lanes<int32_t>, 1 << kWidth> sources{};
    for (int choice = 0; choice < 1 << kWidth; ++choice) {
      for (int lane = 0, place = 0; lane < kWidth; ++lane) {
        if ((choice >> lane & 1) != 0) sources[choice][place++] = lane;
      }
    }
    return sources;
  }();
  std::array<uint8_t, 8> choice;
  hn::StoreMaskBits(kFull<int32_t>, chosen, choice.data());
  return hn::TableLookupLanes(x, hn::SetTableIndices(kFull<int32_t>, kSources[choice[0]].data()));
#endif
}

// CoeffFromHalfByte (Algorithm 15) over one block of SHAKE256, as the stored fields η - s. Appends
// them to the `found` that there are, and returns the new count, which may pass 256. Skipping a
// half-byte reveals only a half-byte that is not used.
template <int kEta>
HWY_INLINE int take_half_bytes(const uint8_t* block, int32_t* fields, int found) {
  for (int at = 0; at < 8 * kShake256Words && found < kDegree; at += kWidth / 2) {
    Ints b = load_fields<4>(block + at);
    const auto used = b < splat(kEta == 2 ? 15 : 9);
    if constexpr (kEta == 2) b -= times(hn::ShiftRight<6>(times(b, 13)), 5);  // mod 5
    store(compress(b, used), fields + found);
    found += static_cast<int>(hn::CountTrue(kFull<int32_t>, used));
  }
  return found;
}

// ExpandS and RejBoundedPoly (Algorithms 33 and 31): writes s1 ‖ s2 as a secret key holds them.
template <class S>
HWY_NOINLINE void expand_s(const uint8_t* rho_prime, uint8_t* packed) {
  constexpr int kPolynomials = S::kColumns + S::kRows;
  struct Work {
    Sponges sponges;
    PerLane<Padded<8 * kShake256Words>> blocks;
    PerLane<std::array<int32_t, kDegree + kWidth>> fields;
  } work;
  const auto blocks = per_lane(kSponges, [&](int lane) -> void* { return &work.blocks[lane]; });
  for (int first = 0; first < kPolynomials; first += kSponges) {
    const int count = std::min(kSponges, kPolynomials - first);
    absorb_words(work.sponges, in_every_lane(rho_prime), 8, kShake256Words,
                 per_lane(count, [&](int lane) { return kShakeSuffix << 16 | (first + lane); }));
    PerLane<int> found{};
    while (*std::min_element(found.begin(), found.begin() + count) < kDegree) {
      squeeze_words(work.sponges, blocks, kShake256Words);
      GPUSIGN_UNROLL(1)
      for (int lane = 0; lane < count; ++lane) {
        found[lane] = take_half_bytes<S::kEta>(work.blocks[lane].data(), work.fields[lane].data(),
                                               found[lane]);
      }
    }
    for (int lane = 0; lane < count; ++lane) {
      pack<S::kSecretBits>(work.fields[lane].data(),
                           packed + packed_bytes(S::kSecretBits, first + lane));
    }
  }
  explicit_bzero(&work, sizeof work);
}

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
