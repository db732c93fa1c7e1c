// The FFT of gpu/math/fft.h with a polynomial in each lane, so that the narrowest level is as wide
// as the rest. Every operation is the scalar code's, in its order, and so is every bit.
#pragma once

#include "gpu/math/fft.h"
#include "gpu/math/vector/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::inline HWY_NAMESPACE {

using Reals = Vec<double>;
inline constexpr int kReals = kLanesOf<double>;

struct alignas(2 * sizeof(Reals)) Complexes {
  Reals re;
  Reals im;
};

HWY_INLINE Complexes operator+(Complexes a, Complexes b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Complexes operator-(Complexes a, Complexes b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE Complexes operator*(Complexes a, Reals b) { return {a.re * b, a.im * b}; }
HWY_INLINE Complexes operator*(Complexes a, double b) { return a * splat(b); }
HWY_INLINE Complexes operator*(Complexes a, Complexes b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
HWY_INLINE Complexes conjugate(Complexes a) { return {a.re, hn::Neg(a.im)}; }
HWY_INLINE Reals squared_norm(Complexes a) { return a.re * a.re + a.im * a.im; }
HWY_INLINE Complexes floor_of(Complexes a) { return {hn::Floor(a.re), hn::Floor(a.im)}; }

// kReals neighbours in memory, one to a lane.
HWY_INLINE Complexes load_complexes(const Complex* from) {
  Complexes values = {load(&from->re), load(&from[kReals / 2].re)};
  unzip(values.re, values.im);
  return values;
}

HWY_INLINE void store_complexes(Complexes values, Complex* to) {
  zip(values.re, values.im);
  store(values.re, &to->re);
  store(values.im, &to[kReals / 2].re);
}

// One of the 2·kReals numbers in `values`: first the real parts, then the imaginary ones.
inline double part_of(const Complexes& values, int lane) {
  return load_aligned<double>(reinterpret_cast<const uint8_t*>(&values) + sizeof(double) * lane);
}

inline void set_part(Complexes& values, int lane, double part) {
  store_aligned(reinterpret_cast<uint8_t*>(&values) + sizeof(double) * lane, part);
}

HWY_INLINE void split(Complexes& low, Complexes& high, Complexes root) {
  const Complexes difference = low - high;
  low = (low + high) * 0.5;
  high = difference * Complexes{root.re * splat(0.5), root.im * splat(-0.5)};
}

HWY_INLINE void merge(Complexes& low, Complexes& high, Complexes root) {
  const Complexes twisted = high * root;
  high = low - twisted;
  low = low + twisted;
}

// The roots in the first quadrant: entry H/2 + p is root H + p. A rotation gives the second, and
// split conjugates, so these 4 KiB stand for the whole circle.
inline constexpr auto kQuadrant = [] {
  std::array<Complex, kMaxFftSize / 2> roots{};
  for (int half = 1; half < kMaxFftSize; half *= 2) {
    for (int p = 0; 2 * p < half; ++p) roots[half / 2 + p] = fft_roots_on_host[half + p];
  }
  return roots;
}();

// Calls body(p, root) for each p below `half`.
template <class Body>
HWY_INLINE void for_each_root(int half, const Body& body) {
  for (int p = 0; 2 * p < half; ++p) {
    const Complex root = kQuadrant[half / 2 + p];
    body(p, Complexes{splat(root.re), splat(root.im)});
    if (half > 1) body(p + half / 2, Complexes{hn::Neg(splat(root.im)), splat(root.re)});
  }
}

// The FFT and its inverse, between folded form and spectrum, `size` values in place.
void fft(Complexes* values, int size);
void inverse_fft(Complexes* values, int size);

// A polynomial of 2^log_degree coefficients for each lane.
using ShortPolynomials = std::array<int16_t*, kReals>;

void to_spectra(const ShortPolynomials& from, int log_degree, Complexes* spectra);

// The inverse FFT, rounded to nearest with ties to even. It overwrites the spectra.
void round_to_polynomials(Complexes* spectra, int log_degree, const ShortPolynomials& to);

}  // namespace gpusign::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
