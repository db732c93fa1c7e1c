// The verifier's two transforms: RebuildS0's FFT in 32-bit fixed point, whose every rounding is
// part of the scheme, and PolyQnorm's NTT modulo either of two 31-bit primes. They see only public
// values.
#pragma once

#include <algorithm>

#include "gpu/math/fft_roots.h"
#include "gpu/math/team.h"

namespace gpusign::hawk {

// Two integers: a complex number to the FFT, and a value of each of two polynomials to the NTT.
struct alignas(8) Pair {
  int32_t a;
  int32_t b;
};

// The index of pair i. A gap after every eighth keeps a warp's strided accesses in different banks.
GPUSIGN_HD constexpr int spaced(int i) { return i + (i >> 3); }

template <int kCount>
struct Pairs {
  GPUSIGN_HD Pair& operator[](int i) { return places[spaced(i)]; }
  std::array<Pair, spaced(kCount)> places;
};

// Runs `layers` layers, at most three, from `first` on; eight pairs at a time are in registers.
// Block u of layer l has root number 2^l + u.
template <class Team, class Butterfly>
GPUSIGN_HD void run_layers(const Team& team, Pair* places, int log_size, int first, int layers,
                           const Butterfly& butterfly) {
  const int log_stride = log_size - first - 3;  // 0, or at least 3
  const int stride = spaced(1 << log_stride);
  GPUSIGN_UNROLL(1)
  for (int group = team.lane(); group < 1 << (log_size - 3); group += Team::kSize) {
    const int block = group >> log_stride;
    Pair* own = places + spaced(group + 7 * (block << log_stride));
    std::array<Pair, 8> v;
    GPUSIGN_UNROLL(8)
    for (int i = 0; i < 8; ++i) v[i] = own[i * stride];
    GPUSIGN_UNROLL(12)
    for (int step = 0; step < 12; ++step) {
      const int layer = Butterfly::kInverse ? 2 - step / 4 : step / 4;
      const int half = 4 >> layer;
      const int part = step % 4 / half;
      const int low = step % 4 + part * half;
      if (layer < layers)
        butterfly(v[low], v[low + half], (((1 << first) + block) << layer) + part);
    }
    GPUSIGN_UNROLL(8)
    for (int i = 0; i < 8; ++i) own[i * stride] = v[i];
  }
  team.sync();
}

// Transforms the first 2^log_size pairs, for log_size from 8 to 10. Syncs the team before and
// after.
template <class Team, class Butterfly>
GPUSIGN_HD_LARGE void transform(const Team& team, Pair* places, int log_size,
                                const Butterfly butterfly) {
  const int passes = (log_size + 2) / 3;
  team.sync();
  GPUSIGN_UNROLL(1)
  for (int step = 0; step < passes; ++step) {
    const int end = log_size - 3 * (Butterfly::kInverse ? step : passes - 1 - step);
    const int first = std::max(end - 3, 0);
    run_layers(team, places, log_size, first, end - first, butterfly);
  }
}

// The fixed-point FFT's roots: the binary64 FFT's, in bit-reversed order and rounded to units of
// 2^-31. It holds a real polynomial of degree n as the n/2 numbers a[j] + i·a[j + n/2].
constexpr std::array<Pair, kMaxFftSize> make_fixed_roots() {
  const auto fixed = [](double x) { return static_cast<int32_t>(x * 0x1p31 + (x < 0 ? -.5 : .5)); };
  std::array<Pair, kMaxFftSize> roots{};
  for (int layer = 0; 1 << layer < kMaxFftSize; ++layer) {
    for (int u = 0; u < 1 << layer; ++u) {
      const Complex root = fft_roots_on_host[(1 << layer) + reverse_bits(2 * u, layer + 1)];
      roots[(1 << layer) + u] = {fixed(root.re), fixed(root.im)};
    }
  }
  return roots;
}
GPUSIGN_TABLE(fixed_roots, make_fixed_roots())

struct WidePair {
  int64_t a;
  int64_t b;
};

// The exact complex product, for |x|·|y| < 2^63.
GPUSIGN_HD WidePair wide_product(Pair x, Pair y) {
  return {int64_t{x.a} * y.a - int64_t{x.b} * y.b, int64_t{x.a} * y.b + int64_t{x.b} * y.a};
}

GPUSIGN_HD int32_t wrap(int64_t x) { return static_cast<int32_t>(x); }

// The butterfly of FFT (Algorithm 16). It halves its results, so parts of about 2^29 never reach
// 2^30.
struct ForwardFft {
  static constexpr bool kInverse = false;
  GPUSIGN_HD void operator()(Pair& x, Pair& y, int root) const {
    const WidePair twisted = wide_product(y, fixed_roots()[root]);
    const WidePair scaled = {int64_t{x.a} << 31, int64_t{x.b} << 31};
    x = {wrap((scaled.a + twisted.a) >> 32), wrap((scaled.b + twisted.b) >> 32)};
    y = {wrap((scaled.a - twisted.a) >> 32), wrap((scaled.b - twisted.b) >> 32)};
  }
};

// The butterfly of InvFFT (Algorithm 17). It halves too, and its sums may wrap.
struct InverseFft {
  static constexpr bool kInverse = true;
  GPUSIGN_HD void operator()(Pair& x, Pair& y, int root) const {
    const Pair omega = fixed_roots()[root];
    const WidePair twisted =
        wide_product({wrap(int64_t{x.a} - y.a), wrap(int64_t{x.b} - y.b)}, {omega.a, -omega.b});
    x = {wrap(int64_t{x.a} + y.a) >> 1, wrap(int64_t{x.b} + y.b) >> 1};
    y = {wrap(twisted.a >> 32), wrap(twisted.b >> 32)};
  }
};

// Arithmetic on [0, p), for p just below 2^31. The Montgomery form of x is 2^32·x.
struct Modulus {
  // x mod p, for -p <= x < p.
  [[nodiscard]] GPUSIGN_HD constexpr int32_t lift(int32_t x) const {
    const auto bits = static_cast<uint32_t>(x);
    return static_cast<int32_t>(std::min(bits, bits + p));
  }
  [[nodiscard]] GPUSIGN_HD constexpr int32_t add(int32_t x, int32_t y) const {
    return lift(x - p + y);
  }

  // The Montgomery product xy/2^32.
  [[nodiscard]] GPUSIGN_HD constexpr int32_t multiply(int32_t x, int32_t y) const {
    const uint64_t product = uint64_t{static_cast<uint32_t>(x)} * static_cast<uint32_t>(y);
    const uint64_t multiple =
        uint64_t{static_cast<uint32_t>(product) * p_inverse} * static_cast<uint32_t>(p);
    return lift(static_cast<int32_t>((product >> 32) - (multiple >> 32)));
  }
  [[nodiscard]] GPUSIGN_HD constexpr int32_t to_montgomery(int32_t x) const {
    return multiply(x, r_squared);
  }

  // 1/x, or 0 for 0, both in Montgomery form.
  [[nodiscard]] GPUSIGN_HD int32_t invert(int32_t x) const {
    int32_t power = x;
    GPUSIGN_UNROLL(1)
    for (int bit = 29; bit >= 0; --bit) {
      power = multiply(power, power);
      if (((p - 2) >> bit & 1) != 0) power = multiply(power, x);
    }
    return power;
  }

  int32_t p;
  uint32_t p_inverse;  // modulo 2^32
  int32_t r_squared;   // 2^64 mod p
};

struct PrimeField {
  Modulus modulus;
  std::array<int32_t, 1024> roots;  // Entry i is ψ^reverse_bits(i, 10), in Montgomery form.
};

// The constants of the NTT modulo p, where ψ has order 2048.
constexpr PrimeField make_field(uint32_t p, int32_t psi) {
  uint32_t inverse = p;  // Right in three bits, which each step doubles.
  for (int step = 0; step < 4; ++step) inverse *= 2 - p * inverse;
  const Modulus m = {static_cast<int32_t>(p), inverse, static_cast<int32_t>(-uint64_t{p} % p)};
  PrimeField field = {m, {}};
  const int32_t step = m.to_montgomery(psi);
  int32_t power = m.to_montgomery(1);
  for (int i = 0; i < 1024; ++i, power = m.multiply(power, step)) {
    field.roots[reverse_bits(i, 10)] = power;
  }
  return field;
}

// The primes p1 and p2 (Algorithm 13, step 8), each with a root of unity of order 2048.
inline constexpr int kPrimes = 2;
GPUSIGN_TABLE(prime_fields, (std::array<PrimeField, kPrimes>{make_field(2147473409, 383167813),
                                                             make_field(2147389441, 211808905)}))

// The NTT's butterfly. Places i and n - 1 - i get the values at a root of x^n + 1 and its inverse.
struct Ntt {
  static constexpr bool kInverse = false;
  GPUSIGN_HD void operator()(Pair& x, Pair& y, int root) const {
    const Pair twisted = {m.multiply(y.a, roots[root]), m.multiply(y.b, roots[root])};
    y = {m.lift(x.a - twisted.a), m.lift(x.b - twisted.b)};
    x = {m.add(x.a, twisted.a), m.add(x.b, twisted.b)};
  }

  Modulus m;
  const int32_t* roots;
};

// Leaves in `values` the NTTs of the two polynomials whose coefficients, below p in magnitude, are
// coefficients(i). Syncs the team before and after.
template <int kLogDegree, class Team, class Coefficients>
GPUSIGN_HD void ntt_of(const Team& team, const Coefficients& coefficients, const PrimeField& field,
                       Pairs<1 << kLogDegree>& values) {
  const Modulus m = field.modulus;
  team.sync();
  GPUSIGN_UNROLL(1)
  for (int i = team.lane(); i < 1 << kLogDegree; i += Team::kSize) {
    const Pair both = coefficients(i);
    values[i] = {m.lift(both.a), m.lift(both.b)};
  }
  transform(team, values.places.data(), kLogDegree, Ntt{m, field.roots.data()});
}

// Leaves in `values` the FFT of 2^scale times the polynomial with coefficient(i). Syncs the team
// before and after.
template <int kLogDegree, class Team, class Coefficient>
GPUSIGN_HD void fixed_fft_of(const Team& team, const Coefficient& coefficient, int scale,
                             Pairs<1 << kLogDegree>& values) {
  constexpr int kHalf = 1 << (kLogDegree - 1);
  team.sync();
  GPUSIGN_UNROLL(1)
  for (int j = team.lane(); j < kHalf; j += Team::kSize) {
    values[j] = {coefficient(j) << scale, coefficient(j + kHalf) << scale};
  }
  transform(team, values.places.data(), kLogDegree - 1, ForwardFft{});
}

}  // namespace gpusign::hawk
