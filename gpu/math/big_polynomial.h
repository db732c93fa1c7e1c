// Exact arithmetic in Z[x]/(x^n + 1) with coefficients of any length, on the host.
// Running times depend on the values.
#pragma once

#include <gmpxx.h>

#include <span>

#include "gpu/base/secret.h"

namespace gpusign {

// A polynomial's coefficients, by rising degree; n is a power of two.
using BigPolynomial = SecretVector<mpz_class>;

BigPolynomial to_big_polynomial(std::span<const int32_t> coefficients);

// The least b >= 1 with every |a[i]| < 2^b.
size_t coefficient_bits(const BigPolynomial& a);

// a·b, where both have the same n. Passing one object twice squares it, which is faster.
BigPolynomial multiply(const BigPolynomial& a, const BigPolynomial& b);

// The halves of a(x) = even(x²) + x·odd(x²).
struct BigHalves {
  BigPolynomial even;
  BigPolynomial odd;
};

// The even and odd halves of `a`; n >= 2.
BigHalves split_by_parity(BigPolynomial a);

// The field norm: the half-size N with N(x²) = a(x)·a(-x); n >= 2.
BigPolynomial field_norm(BigPolynomial a);

}  // namespace gpusign
