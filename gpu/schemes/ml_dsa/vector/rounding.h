// High and low bits (FIPS 204, section 7.4), with no branch or division. Inputs lie in [0, q).
#pragma once

#include <bit>

#include "gpu/math/vector/ntt8380417.h"
#include "gpu/schemes/ml_dsa/rounding.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

// The nearest multiple of 2γ2, counted in steps. The last step wraps to 0 in Algorithm 36.
template <class S>
HWY_INLINE Ints nearest_step(Ints r) {
  constexpr int kZeros = std::countr_zero(unsigned{2 * S::kGamma2});
  constexpr int32_t kOddPart = 2 * S::kGamma2 >> kZeros;
  constexpr int32_t kReciprocal = (1 << 25) / kOddPart + 1;
  constexpr int64_t kLargest = (kQ + S::kGamma2) >> kZeros;
  // The product fits, and rounding the reciprocal up adds less than 1/kOddPart to the quotient.
  static_assert(kLargest * kReciprocal <= INT32_MAX && kLargest * kOddPart < 1 << 25);
  return hn::ShiftRight<25>(times(hn::ShiftRight<kZeros>(r + splat(S::kGamma2 - 1)), kReciprocal));
}

// HighBits (Algorithm 37).
template <class S>
HWY_INLINE Ints high_bits(Ints r) {
  const Ints step = nearest_step<S>(r);
  if constexpr (std::has_single_bit(unsigned{S::kHighLevels})) {
    return step & splat(S::kHighLevels - 1);
  } else {
    return hn::IfThenZeroElse(step == splat(S::kHighLevels), step);
  }
}

// LowBits (Algorithm 38).
template <class S>
HWY_INLINE Ints low_bits(Ints r) {
  const Ints step = nearest_step<S>(r);
  return r - times(step, 2 * S::kGamma2) +
         hn::VecFromMask(kFull<int32_t>, step == splat(S::kHighLevels));
}

// Brings a row of w into [0, q), and takes its high bits.
template <class S>
HWY_INLINE void round_row(Poly& w, Poly& w1) {
  GPUSIGN_UNROLL(2)
  for (int i = 0; i < kDegree; i += kWidth) {
    const Ints r = canonical(load(&w[i]));
    store(r, &w[i]);
    store(high_bits<S>(r), &w1[i]);
  }
}

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
