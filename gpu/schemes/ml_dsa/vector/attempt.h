// The arithmetic of one pass of ML-DSA's signing loop (FIPS 204, Algorithm 7, steps 12 to 30).
//
// As in the scalar code, nothing here branches on a secret but the decision to reject. It shows
// which row went out of bounds, never by how much or with which sign; the chance of that is the
// same for every key. A rejection for the hint depends on t0, which need not be secret.
#pragma once

#include "gpu/schemes/ml_dsa/vector/keys.h"
#include "gpu/schemes/ml_dsa/vector/rounding.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

// An attempt's y, w and w1, which it keeps between the stages of a round.
template <class S>
struct LaneAttempt {
  uint8_t* mask(int column) { return &y[packed_bytes(S::kZBits, column)]; }

  std::array<Poly, S::kRows> w;
  Padded<S::kZBytes> y;  // packed as z is
  Transcript<S> transcript;
};

// The signer's arithmetic, for one attempt after another.
template <class S>
class Prover {
 public:
  // w = A·y and the commitment w1 = HighBits(w) (steps 12 and 13).
  HWY_NOINLINE void commit(const LaneSecretKey<S>& key, LaneAttempt<S>& attempt) {
    GPUSIGN_UNROLL(1)
    for (int s = 0; s < S::kColumns; ++s) {
      bit_unpack<S::kZBits>(S::kGamma1, attempt.mask(s), vector_[s]);
      ntt(vector_[s]);
    }
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      sum_products<S::kColumns>(key.verifying.rows[r].data(), vector_.data(), attempt.w[r]);
      round_row<S>(attempt.w[r], row_);
      pack<S::kW1Bits>(row_.data(), attempt.transcript.row(r));
    }
  }

  // Steps 18 to 30, given the NTT of c. Writes z and the hint if the attempt passes, else nothing.
  HWY_NOINLINE bool respond(const LaneSecretKey<S>& key, const Poly& c, LaneAttempt<S>& attempt,
                            const SignatureParts<S>& signature) {
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      if (!made_public(row_in_bounds(key, c, r, attempt), kWhyRowFails)) return false;
    }
    if (!made_public(make_hint(key, c, attempt), kWhyHintFails)) return false;
    GPUSIGN_UNROLL(1)
    for (int s = 0; s < S::kColumns; ++s) {
      pack<S::kZBits>(vector_[s].data(), signature.z + packed_bytes(S::kZBits, s));
    }
    hint_bit_pack<S>(hint_, signature.hint);
    return true;
  }

 private:
  // Step 23's checks for one row. Leaves γ1 - z in `vector_`, and w - c·s2 in place of w.
  //
  // Since |c·s2| <= β, LowBits(w) - c·s2 is within its bound just when LowBits(w - c·s2) is.
  HWY_INLINE bool row_in_bounds(const LaneSecretKey<S>& key, const Poly& c, int r,
                                LaneAttempt<S>& attempt) {
    sum_products<1>(&key.secrets[r], &c, row_);
    Poly& w = attempt.w[r];
    Ints largest_low = splat(0);
    GPUSIGN_UNROLL(1)
    for (int i = 0; i < kDegree; i += kWidth) {
      const Ints both = reduce(load(&row_[i]));
      const Ints cs1 = hn::ShiftRight<kS1Shift>(both + splat(1 << (kS1Shift - 1)));
      const Ints cs2 = both - hn::ShiftLeft<kS1Shift>(cs1);
      const Ints before = load(&w[i]);
      largest_low = hn::Max(largest_low, hn::Abs(low_bits<S>(before) - cs2));
      store(before - cs2, &w[i]);
      store(cs1, &row_[i]);
    }
    Ints largest_z = splat(0);
    if (r < S::kColumns) {
      for_each_field<S::kZBits>(attempt.mask(r), [&](int i, Ints y_field) HWY_ATTR {
        const Ints field = y_field - load(&row_[i]);
        largest_z = hn::Max(largest_z, hn::Abs(splat(S::kGamma1) - field));
        store(field, &vector_[r][i]);
      });
    }
    return all_below(hn::Max(largest_low - splat(S::kGamma2), largest_z - splat(S::kGamma1)),
                     -S::kBeta);
  }

  // MakeHint (steps 25 to 28). False if c·t0 is too large, or the hint has over ω ones.
  HWY_INLINE bool make_hint(const LaneSecretKey<S>& key, const Poly& c,
                            const LaneAttempt<S>& attempt) {
    Ints largest = splat(0);
    Ints weight = splat(0);
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      sum_products<1>(&key.t0[r], &c, row_);
      GPUSIGN_UNROLL(1)
      for (int first = 0; first < kDegree; first += 32) {
        Ints bits = splat(0);
        Ints bit = splat(1) << hn::Iota(kFull<int32_t>, 0);
        GPUSIGN_UNROLL(1)
        for (int i = first; i < first + 32; i += kWidth, bit = hn::ShiftLeft<kWidth>(bit)) {
          const Ints ct0 = reduce(load(&row_[i]));
          const Ints w = load(&attempt.w[r][i]);
          const Ints moves = hn::VecFromMask(
              kFull<int32_t>, high_bits<S>(canonical(w + ct0)) != high_bits<S>(canonical(w)));
          largest = hn::Max(largest, hn::Abs(ct0));
          weight -= moves;
          bits |= moves & bit;
        }
        hint_[r].words[first / 32] = hn::GetLane(hn::SumOfLanes(kFull<int32_t>, bits));
      }
    }
    weight = hn::SumOfLanes(kFull<int32_t>, weight);
    return all_below(hn::Max(largest - splat(S::kGamma2), weight - splat(S::kOmega + 1)), 0);
  }

  std::array<Poly, S::kColumns> vector_;
  Poly row_;
  Hint<S> hint_;
};

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
