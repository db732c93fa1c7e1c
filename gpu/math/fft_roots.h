// The FFT's roots of unity, correctly rounded. They are computed at compile time in integers, so
// they owe nothing to a platform's sin and cos.
#pragma once

#include "gpu/math/complex.h"

namespace gpusign {

inline constexpr int kMaxFftSize = 512;

namespace fixed_point {

// A number in [0, 1) as a multiple of 2^-128.
using Fraction = __uint128_t;

// a·b, short of the exact product by less than 3 units.
constexpr Fraction multiply(Fraction a, Fraction b) {
  const Fraction a_high = a >> 64;
  const Fraction b_high = b >> 64;
  return a_high * b_high + (a_high * static_cast<uint64_t>(b) >> 64) +
         (b_high * static_cast<uint64_t>(a) >> 64);
}

// The nearest double to x >= 2^-64. No root is a tie.
constexpr double to_double(Fraction x) {
  double scale = 0x1p-53;
  while (x >> 127 == 0) {
    x <<= 1;
    scale /= 2;
  }
  return static_cast<double>((static_cast<uint64_t>(x >> 74) + 1) >> 1) * scale;
}

// sin(πk/1024) for 0 < k < 512, each within 2^-110 before rounding.
constexpr std::array<double, kMaxFftSize> quarter_wave() {
  constexpr Fraction kQuarterPi = Fraction{0xc90fdaa22168c234} << 64 | 0xc4c6628b80dc1cd1;
  constexpr Fraction kStep = kQuarterPi >> 8;
  Fraction step_sin = 0;
  Fraction step_cos = 0;  // The series' leading 1 is 0 modulo 1.
  Fraction term = kStep;
  for (unsigned power = 1; term != 0; ++power) {
    (power % 2 == 1 ? step_sin : step_cos) += power % 4 < 2 ? term : -term;
    term = multiply(term, kStep) / (power + 1);
  }
  std::array<double, kMaxFftSize> wave{};
  Fraction sin = step_sin;
  Fraction cos = step_cos;
  for (int k = 1; k <= kMaxFftSize / 2; ++k) {
    wave[k] = to_double(sin);
    wave[kMaxFftSize - k] = to_double(cos);
    const Fraction next_sin = multiply(sin, step_cos) + multiply(cos, step_sin);
    cos = multiply(cos, step_cos) - multiply(sin, step_sin);
    sin = next_sin;
  }
  return wave;
}

}  // namespace fixed_point

// The table of roots. Entry H + p is exp(iπ(4p + 1)/4H), for p < H = 1, 2, 4 … 256.
constexpr std::array<Complex, kMaxFftSize> make_fft_roots() {
  constexpr int kRightAngle = kMaxFftSize;
  const auto sin = fixed_point::quarter_wave();
  std::array<Complex, kMaxFftSize> roots{};
  for (int half = 1; half < kMaxFftSize; half *= 2) {
    for (int p = 0; p < half; ++p) {
      const int angle = (4 * p + 1) * (kRightAngle / 2 / half);
      roots[half + p] = angle < kRightAngle
                            ? Complex{sin[kRightAngle - angle], sin[angle]}
                            : Complex{-sin[angle - kRightAngle], sin[2 * kRightAngle - angle]};
    }
  }
  return roots;
}
GPUSIGN_TABLE(fft_roots, make_fft_roots())

}  // namespace gpusign
