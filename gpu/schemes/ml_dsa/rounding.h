// High and low bits (FIPS 204, section 7.4), with no branch or division. Inputs lie in [0, q).
#pragma once

#include "gpu/schemes/ml_dsa/params.h"

namespace gpusign::ml_dsa {

struct HighLow {
  int32_t high;
  int32_t low;
};

// Power2Round (Algorithm 35).
GPUSIGN_HD HighLow power2round(int32_t t) {
  const int32_t high = (t + (1 << (kDroppedBits - 1)) - 1) >> kDroppedBits;
  return {high, t - (high << kDroppedBits)};
}

// Decompose (Algorithm 36).
template <class S>
GPUSIGN_HD HighLow decompose(int32_t r) {
  constexpr int32_t kStep = 2 * S::kGamma2;
  // The quotient is exact: rounding this up adds less than 2^24/2^49 to it, and 1/kStep > 2^-19.
  constexpr auto kReciprocal = static_cast<uint32_t>((uint64_t{1} << 49) / kStep + 1);
  const auto high = static_cast<int32_t>(
      multiply_high(static_cast<uint32_t>(r + S::kGamma2 - 1), kReciprocal) >> 17);
  const int32_t wraps = (S::kHighLevels - 1 - high) >> 31;
  return {high & ~wraps, r - high * kStep + wraps};
}

// All that the signer needs of w after the commitment: 2·w0, plus 1 if w1 is 0.
GPUSIGN_HD int32_t tagged_low(HighLow w) { return 2 * w.low - ((w.high - 1) >> 31); }

// MakeHint (Algorithm 39): whether HighBits(w + x) differs from w1, given tagged_low(w) + 2x. The
// high bits stay if -γ2 < w0 + x <= γ2. They also stay if w0 + x = -γ2 and w1 = 0, where Decompose
// wraps around.
template <class S>
GPUSIGN_HD bool changes_high_bits(int32_t tagged) {
  return static_cast<uint32_t>(tagged + 2 * S::kGamma2 - 1) > 4 * S::kGamma2;
}

// UseHint (Algorithm 40). The verifier's values are public.
template <class S>
GPUSIGN_HD int32_t use_hint(int32_t hint, int32_t r) {
  const HighLow parts = decompose<S>(r);
  const int32_t moved = parts.high + (parts.low > 0 ? hint : -hint);
  if (moved < 0) return S::kHighLevels - 1;
  return moved == S::kHighLevels ? 0 : moved;
}

inline constexpr const char* kWhyRowFails = "a row is as likely to be out of bounds under any key";
inline constexpr const char* kWhyHintFails =
    "the hint's bounds depend on t0, which need not be secret";

// A margin, negative if and only if |x| >= bound. Such margins are gathered with a bitwise or.
GPUSIGN_HD int32_t margin(int32_t x, int32_t bound) { return bound - 1 - magnitude_of(x); }

}  // namespace gpusign::ml_dsa
