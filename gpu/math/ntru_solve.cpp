// NTRUSolve (Falcon, Algorithm 6) descends to the field norms f', g', solves for F', lifts it to
// F = F'(x²)·g(-x), and shortens F by multiples of f in many floating-point passes, which can
// stall. Here the recursion carries t = F/f modulo 1 instead, which those multiples do not change.
// Since f'(x²) = f(x)·f(-x), the lift becomes
//
//   t = t'(x²)·f(-x)·g(-x),
//
// and shortening is dropping the integer part. That is one fixed-point product a level with a known
// error, so nothing iterates. Floating point enters once, at the top, where all numbers are small.
#include "gpu/math/ntru_solve.h"

#include <bit>
#include <stdexcept>

#include "gpu/math/big_polynomial.h"
#include "gpu/math/gmp_wiping.h"
#include "gpu/math/spectrum.h"

namespace gpusign {
namespace {

using Coefficients = std::span<const int32_t>;

constexpr size_t kMaxDegree = size_t{2} * kMaxFftSize;
constexpr size_t kRatioBits = 53;  // of t at the top level, so that a double holds it exactly
constexpr double kRatioUnit = 1.0 / (uint64_t{1} << kRatioBits);

// Whether the resultant of `a` with x^n + 1 is even. It has the parity of a(1).
bool has_even_resultant(Coefficients a) {
  int32_t parity = 0;
  for (const int32_t coefficient : a) parity ^= coefficient;
  return (parity & 1) == 0;
}

void keep_low_bits(mpz_class& x, size_t bits) {
  mpz_fdiv_r_2exp(x.get_mpz_t(), x.get_mpz_t(), bits);
}

// The base case of solve_ratio, for integers: gF = -q modulo f.
std::optional<BigPolynomial> solve_integer_ratio(const mpz_class& f, const mpz_class& g, int32_t q,
                                                 size_t precision) {
  mpz_class divisor;
  mpz_class g_inverse;
  mpz_gcdext(divisor.get_mpz_t(), g_inverse.get_mpz_t(), nullptr, g.get_mpz_t(), f.get_mpz_t());
  if (f == 0 || divisor != 1) return std::nullopt;
  mpz_class ratio = (-g_inverse * q) << precision;
  mpz_fdiv_q(ratio.get_mpz_t(), ratio.get_mpz_t(), f.get_mpz_t());
  keep_low_bits(ratio, precision);
  return BigPolynomial{ratio};
}

// The coefficients of F/f modulo 1, in units of 2^-precision. Each is off by at most 2 units.
std::optional<BigPolynomial> solve_ratio(BigPolynomial f, BigPolynomial g, int32_t q,
                                         size_t precision) {
  const size_t n = f.size();
  if (n == 1) return solve_integer_ratio(f.front(), g.front(), q, precision);

  // The lift sums n/2 products, so it magnifies an error by less than 2^guard / 2. That turns the
  // 2 units from below into 1, and truncation adds the other.
  BigPolynomial fg = multiply(f, g);
  const size_t guard = coefficient_bits(fg) + std::countr_zero(n);
  const auto below =
      solve_ratio(field_norm(std::move(f)), field_norm(std::move(g)), q, precision + guard);
  if (!below) return std::nullopt;

  const BigHalves factor = split_by_parity(std::move(fg));
  BigPolynomial even = multiply(*below, factor.even);
  const BigPolynomial odd = multiply(*below, factor.odd);
  BigPolynomial ratio(n);
  for (size_t i = 0; i < n / 2; ++i) {
    ratio[2 * i] = std::move(even[i]);
    ratio[2 * i + 1] = -odd[i];  // The factor is taken at -x.
  }
  for (mpz_class& coefficient : ratio) {
    coefficient >>= guard;
    keep_low_bits(coefficient, precision);
  }
  return ratio;
}

// The reduced (F, G), from t. With D = ff* + gg*, the real solutions are (F, G) = (-g*, f*)·q/D +
// r·(f, g), and the reduced one has r in [-1/2, 1/2]. Dividing F by f gives r = t + qg*/(fD) modulo
// 1. Too little precision, an overflow or a NaN only gives integers that fail the exact test.
NtruCompletion complete_from_ratio(Coefficients f, Coefficients g, int32_t q,
                                   const BigPolynomial& ratio) {
  const Spectrum f_values = spectrum_of(f);
  const Spectrum g_values = spectrum_of(g);
  const size_t size = f_values.size();

  Spectrum big_f(size);
  Spectrum big_g(size);
  Spectrum offset(size);
  for (size_t j = 0; j < size; ++j) {
    const double scale = q / (squared_norm(f_values[j]) + squared_norm(g_values[j]));
    big_f[j] = conjugate(g_values[j]) * -scale;
    big_g[j] = conjugate(f_values[j]) * scale;
    offset[j] = conjugate(f_values[j] * g_values[j]) * (scale / squared_norm(f_values[j]));
  }

  SecretVector<double> r = coefficients_of(std::move(offset));
  for (size_t i = 0; i < r.size(); ++i) {
    r[i] += ratio[i].get_d() * kRatioUnit;
    r[i] -= round_to_int(r[i]);
  }

  const Spectrum r_values = spectrum_of(r);
  for (size_t j = 0; j < size; ++j) {
    big_f[j] = big_f[j] + r_values[j] * f_values[j];
    big_g[j] = big_g[j] + r_values[j] * g_values[j];
  }
  return {rounded_coefficients_of(std::move(big_f)), rounded_coefficients_of(std::move(big_g))};
}

bool solves_equation(Coefficients f, Coefficients g, int32_t q, const NtruCompletion& completion) {
  BigPolynomial left = multiply(to_big_polynomial(f), to_big_polynomial(completion.big_g));
  left.front() -= q;
  return left == multiply(to_big_polynomial(g), to_big_polynomial(completion.big_f));
}

}  // namespace

std::optional<NtruCompletion> ntru_solve(Coefficients f, Coefficients g, int32_t q) {
  const size_t n = f.size();
  if (g.size() != n || n < 2 || n > kMaxDegree || !std::has_single_bit(n)) {
    throw std::invalid_argument("ntru_solve: f and g need one size, a power of two from 2 to 1024");
  }
  if (has_even_resultant(f) && has_even_resultant(g)) return std::nullopt;

  const GmpWipingScope wiping;
  const auto ratio = solve_ratio(to_big_polynomial(f), to_big_polynomial(g), q, kRatioBits);
  if (!ratio) return std::nullopt;
  NtruCompletion completion = complete_from_ratio(f, g, q, *ratio);
  if (!solves_equation(f, g, q, completion)) return std::nullopt;
  return completion;
}

}  // namespace gpusign
