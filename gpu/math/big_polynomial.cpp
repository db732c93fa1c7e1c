// Products use Kronecker substitution: with x = 2^s for a large enough s, a polynomial becomes one
// integer, and each coefficient of the product lands in its own s-bit slot.
#include "gpu/math/big_polynomial.h"

#include <algorithm>
#include <bit>

namespace gpusign {
namespace {

using Limbs = SecretVector<mp_limb_t>;

// high - low, each an unsigned number of `size` limbs.
mpz_class difference(const mp_limb_t* high, const mp_limb_t* low, size_t size) {
  mpz_t high_view;
  mpz_t low_view;
  mpz_class result;
  mpz_sub(result.get_mpz_t(), mpz_roinit_n(high_view, high, static_cast<mp_size_t>(size)),
          mpz_roinit_n(low_view, low, static_cast<mp_size_t>(size)));
  return result;
}

// a(2^s), where s is `slot` limbs and no coefficient is longer.
mpz_class pack(const BigPolynomial& a, size_t slot) {
  Limbs positive(a.size() * slot);
  Limbs negative(a.size() * slot);
  for (size_t i = 0; i < a.size(); ++i) {
    const mpz_srcptr coefficient = a[i].get_mpz_t();
    Limbs& side = sgn(a[i]) < 0 ? negative : positive;
    std::copy_n(mpz_limbs_read(coefficient), mpz_size(coefficient), &side[i * slot]);
  }
  return difference(positive.data(), negative.data(), positive.size());
}

// Recovers c mod x^n + 1 from c(2^s), where c has degree below 2n and every |c[i]| < 2^(s - 1).
BigPolynomial unpack(const mpz_class& packed, size_t n, size_t slot) {
  // Adding 2^(s - 1) to each slot makes it positive, so none borrows from the next. The bias
  // cancels when slot i + n is subtracted from slot i.
  Limbs biased(2 * n * slot);
  for (size_t i = 1; i <= 2 * n; ++i) biased[i * slot - 1] = mp_limb_t{1} << (GMP_NUMB_BITS - 1);
  if (sgn(packed) != 0) {
    const auto add_signed = sgn(packed) > 0 ? mpn_add : mpn_sub;
    add_signed(biased.data(), biased.data(), static_cast<mp_size_t>(biased.size()),
               mpz_limbs_read(packed.get_mpz_t()),
               static_cast<mp_size_t>(mpz_size(packed.get_mpz_t())));
  }
  BigPolynomial c(n);
  for (size_t i = 0; i < n; ++i) {
    c[i] = difference(&biased[i * slot], &biased[(i + n) * slot], slot);
  }
  return c;
}

}  // namespace

BigPolynomial to_big_polynomial(std::span<const int32_t> coefficients) {
  BigPolynomial a(coefficients.size());
  std::copy(coefficients.begin(), coefficients.end(), a.begin());
  return a;
}

size_t coefficient_bits(const BigPolynomial& a) {
  size_t bits = 1;
  for (const mpz_class& coefficient : a) {
    bits = std::max(bits, mpz_sizeinbase(coefficient.get_mpz_t(), 2));
  }
  return bits;
}

BigPolynomial multiply(const BigPolynomial& a, const BigPolynomial& b) {
  // A coefficient sums at most n products, and needs one more bit for its sign.
  const size_t bits = coefficient_bits(a) + coefficient_bits(b) + std::countr_zero(a.size()) + 1;
  const size_t slot = (bits + GMP_NUMB_BITS - 1) / GMP_NUMB_BITS;
  mpz_class product = pack(a, slot);
  if (&a == &b) {
    product *= product;
  } else {
    product *= pack(b, slot);
  }
  return unpack(product, a.size(), slot);
}

BigHalves split_by_parity(BigPolynomial a) {
  const size_t half = a.size() / 2;
  BigHalves halves{BigPolynomial(half), BigPolynomial(half)};
  for (size_t i = 0; i < half; ++i) {
    halves.even[i].swap(a[2 * i]);
    halves.odd[i].swap(a[2 * i + 1]);
  }
  return halves;
}

// N = even² - x·odd².
BigPolynomial field_norm(BigPolynomial a) {
  const auto [even, odd] = split_by_parity(std::move(a));
  BigPolynomial norm = multiply(even, even);
  const BigPolynomial odd_squared = multiply(odd, odd);
  norm.front() += odd_squared.back();
  for (size_t i = 1; i < norm.size(); ++i) norm[i] -= odd_squared[i - 1];
  return norm;
}

}  // namespace gpusign
