// Arithmetic in Z_q[x]/(x^n + 1) for q = 12289 and n <= 1024, in signed integers with no branches.
// A *reduced* value lies in (-0.06q, 1.06q); a *centred* one in [-6144, 6144].
#pragma once

#include "gpu/math/team.h"

namespace gpusign::mod12289 {

inline constexpr int32_t kQ = 12289;

// Barrett reduction of |x| < 2^31 - 2q to a reduced value. 349497 is 2^32/q + 0.11, so the quotient
// is off by less than 0.06.
GPUSIGN_HD int32_t reduce(int32_t x) { return x - multiply_high(x, int32_t{349497}) * kQ; }

// x mod q in [0, q), for the same x.
GPUSIGN_HD int32_t canonical(int32_t x) {
  x = reduce(x);
  x += x >> 31 & kQ;
  return x - ((kQ - 1 - x) >> 31 & kQ);
}

// x mod q, centred, for |x| < 2^30.
GPUSIGN_HD int32_t centre(int32_t x) { return canonical(x + kQ / 2) - kQ / 2; }

// x^(q - 2) for a reduced x: its inverse, or 0 for 0. The exponent is 10111111111111 in binary.
GPUSIGN_HD int32_t invert(int32_t x) {
  int32_t power = reduce(x * x);
  for (int bit = 0; bit < 12; ++bit) power = reduce(reduce(power * power) * x);
  return power;
}

// 1/2^log_degree, centred: 2^log_degree divides q - 1.
constexpr int32_t inverse_degree(int log_degree) { return -((kQ - 1) >> log_degree); }

// A table of twiddle factors. Entry i is generator^reverse_bits(i, 10), centred.
constexpr std::array<int16_t, 1024> make_roots(int32_t generator) {
  std::array<int16_t, 1024> roots{};
  int32_t power = 1;
  for (int i = 0; i < 1024; ++i) {
    roots[reverse_bits(i, 10)] = static_cast<int16_t>(power > kQ / 2 ? power - kQ : power);
    power = power * generator % kQ;
  }
  return roots;
}
GPUSIGN_TABLE(forward_roots, make_roots(7))     // 7 has order 2048
GPUSIGN_TABLE(inverse_roots, make_roots(8778))  // 1/7

// A polynomial in shared memory. A gap after every eighth value keeps a warp's strided accesses in
// different memory banks.
template <int kLogDegree>
class Polynomial {
 public:
  static constexpr int kDegree = 1 << kLogDegree;
  GPUSIGN_HD int32_t& operator[](int i) { return values_[i + (i >> 3)]; }
  GPUSIGN_HD int32_t operator[](int i) const { return values_[i + (i >> 3)]; }

 private:
  std::array<int32_t, kDegree + kDegree / 8> values_;
};

template <bool kInverse>
GPUSIGN_HD void butterfly(int32_t& low, int32_t& high, int root) {
  if constexpr (kInverse) {
    const int32_t difference = low - high;  // Below 17q after four layers.
    low += high;
    high = reduce(difference * inverse_roots()[root]);
  } else {
    const int32_t twisted = reduce(high * forward_roots()[root]);
    high = low - twisted;
    low += twisted;
  }
}

// Runs layers kFirst … kFirst + kLayers - 1 of either transform, in registers.
template <bool kInverse, int kFirst, int kLayers, int kLogDegree, class Team>
GPUSIGN_HD void run_layers(const Team& team, Polynomial<kLogDegree>& a) {
  constexpr int kRadix = 1 << kLayers;
  constexpr int kLogStride = kLogDegree - kFirst - kLayers;
  for (int group = team.lane(); group < a.kDegree / kRadix; group += Team::kSize) {
    const int block = group >> kLogStride;
    const int base = (block << (kLogStride + kLayers)) + (group & ((1 << kLogStride) - 1));
    std::array<int32_t, kRadix> v;
    GPUSIGN_UNROLL(16)
    for (int i = 0; i < kRadix; ++i) v[i] = a[base + (i << kLogStride)];
    GPUSIGN_UNROLL(4)
    for (int step = 0; step < kLayers; ++step) {
      const int layer = kInverse ? kLayers - 1 - step : step;
      const int half = kRadix >> (layer + 1);
      GPUSIGN_UNROLL(16)
      for (int i = 0; i < kRadix; ++i) {
        if ((i & half) != 0) continue;
        const int root = (((1 << kFirst) + block) << layer) + i / (2 * half);
        butterfly<kInverse>(v[i], v[i + half], root);
      }
    }
    GPUSIGN_UNROLL(16)
    for (int i = 0; i < kRadix; ++i) {
      // The inverse leaves the upper half reduced; the lower half holds sums.
      a[base + (i << kLogStride)] = kInverse && i < kRadix / 2 ? reduce(v[i]) : v[i];
    }
  }
  team.sync();
}

// The NTT, from reduced or centred coefficients to values below 12q in magnitude: each layer adds
// 1.06q. Such a value times a reduced one fits 31 bits. Syncs the team before and after.
template <int kLogDegree, class Team>
GPUSIGN_HD void ntt(const Team& team, Polynomial<kLogDegree>& a) {
  team.sync();
  run_layers<false, 0, kLogDegree - 6>(team, a);
  run_layers<false, kLogDegree - 6, 3>(team, a);
  run_layers<false, kLogDegree - 3, 3>(team, a);
}

// The inverse NTT without its factor 1/n: from reduced values to n times the coefficients, reduced.
// Syncs the team before and after.
template <int kLogDegree, class Team>
GPUSIGN_HD void unscaled_inverse_ntt(const Team& team, Polynomial<kLogDegree>& a) {
  team.sync();
  run_layers<true, kLogDegree - 3, 3>(team, a);
  run_layers<true, kLogDegree - 6, 3>(team, a);
  run_layers<true, 0, kLogDegree - 6>(team, a);
}

}  // namespace gpusign::mod12289
