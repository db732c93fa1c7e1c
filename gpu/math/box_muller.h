// The Box-Muller transform: continuous Gaussians from uniform bits. Its ln, sin and cos are our
// own, because a library's differ between processors, and may branch or look up tables on their
// argument.
#pragma once

#include <cmath>
#include <numbers>

#include "gpu/math/complex.h"

namespace gpusign::box_muller {

// Taylor coefficients, from the highest i down: 1/(2i + 1) for atanh, and (-1)^i/(2i + first)! for
// cos and sin.
template <int kTerms>
constexpr std::array<double, kTerms> make_atanh_series() {
  std::array<double, kTerms> series{};
  for (int i = 0; i < kTerms; ++i) series[kTerms - 1 - i] = 1.0 / (2 * i + 1);
  return series;
}

template <int kTerms>
constexpr std::array<double, kTerms> make_wave_series(int first) {
  std::array<double, kTerms> series{};
  double factorial = 1;  // Exact up to 22!.
  for (int i = 0; i < kTerms; ++i) {
    series[kTerms - 1 - i] = 1 / factorial;
    factorial *= -(2 * i + first + 1) * (2 * i + first + 2);
  }
  return series;
}

inline constexpr auto kAtanh = make_atanh_series<11>();
inline constexpr auto kCos = make_wave_series<9>(0);
inline constexpr auto kSin = make_wave_series<9>(1);
// 1 and √½ in units of 2^-54, and the unit of unit_point's angle.
inline constexpr int64_t kOne = int64_t{1} << 54;
inline constexpr int64_t kRootOfHalf = 0x2d413cccfe7799;
inline constexpr double kAngleStep = std::numbers::pi / 4 * 0x1p-53;

template <size_t kTerms>
GPUSIGN_HD double evaluate(const std::array<double, kTerms>& series, double x) {
  double sum = series[0];
  GPUSIGN_UNROLL(10)
  for (size_t i = 1; i < kTerms; ++i) sum = sum * x + series[i];
  return sum;
}

// The number of trailing zero bits: 64 for 0.
GPUSIGN_HD int trailing_zeros(uint64_t x) {
  const uint64_t stopped = x | uint64_t{1} << 63;
#ifdef __CUDA_ARCH__
  const int zeros = __ffsll(static_cast<int64_t>(stopped)) - 1;
#else
  const int zeros = __builtin_ctzll(stopped);
#endif
  return zeros + static_cast<int>(x == 0);
}

// -ln U for U = 2^-k·(1/2 + m/2^54), where k counts the trailing zeros of high:low and m is the top
// 53 bits of `mantissa`. So U is uniform in (0, 1), with full precision down to 2^-128.
GPUSIGN_HD double exponential(uint64_t low, uint64_t high, uint64_t mantissa) {
  const int low_zeros = trailing_zeros(low);
  const int k = low_zeros + (low_zeros >> 6) * trailing_zeros(high);

  // Doubling a small fraction f brings it within √2 of 1. Then ln f = 2·atanh(s) with
  // s = (f - 1)/(f + 1) and s² < 0.03, and eleven terms leave less than 2^-59.
  auto fraction = static_cast<int64_t>(kOne / 2 + (mantissa >> 11));
  const int64_t small = (fraction - kRootOfHalf) >> 63;
  fraction += fraction & small;
  const double s = static_cast<double>(fraction - kOne) / static_cast<double>(fraction + kOne);
  constexpr auto kSeries = kAtanh;  // A device can index only its own copy.
  return static_cast<double>(k - small) * std::numbers::ln2 - 2 * s * evaluate(kSeries, s * s);
}

// A uniform point of the unit circle. The top 53 bits give an angle within π/4 of 0, where nine
// terms leave less than 2^-58. Bit 0 swaps the axes and bit 1 turns both, for the other quarters.
GPUSIGN_HD Complex unit_point(uint64_t random) {
  const int64_t odd = static_cast<int64_t>(random) >> 10 | 1;
  const double angle = static_cast<double>(odd) * kAngleStep;
  constexpr auto kCosSeries = kCos;
  constexpr auto kSinSeries = kSin;
  const uint64_t cos = bits_of(evaluate(kCosSeries, angle * angle));
  const uint64_t sin = bits_of(angle * evaluate(kSinSeries, angle * angle));
  const uint64_t change = ((cos ^ sin) & (0 - (random & 1))) ^ (random >> 1 << 63);
  return {double_of(cos ^ change), double_of(sin ^ change)};
}

// Two independent normals, as real and imaginary part. Their squares sum to `mean_square` on
// average.
GPUSIGN_HD Complex normal_pair(const std::array<uint64_t, 4>& random, double mean_square) {
  return unit_point(random[3]) * sqrt(mean_square * exponential(random[0], random[1], random[2]));
}

}  // namespace gpusign::box_muller
