#include "gpu/math/ntru_solve.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <future>
#include <numbers>
#include <random>
#include <span>

#include "gpu/math/big_polynomial.h"
#include "gpu/math/gmp_wiping.h"

namespace gpusign {
namespace {

using Small = std::vector<int32_t>;

constexpr int32_t kQ = 12289;

template <class Sum, class A, class B>
std::vector<Sum> schoolbook(const A& a, const B& b) {
  const size_t n = a.size();
  std::vector<Sum> product(n);
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n - i; ++j) product[i + j] += Sum{a[i]} * b[j];
    for (size_t j = n - i; j < n; ++j) product[i + j - n] -= Sum{a[i]} * b[j];
  }
  return product;
}

void expect_equation(const Small& f, const Small& g, int32_t q, const NtruCompletion& completion) {
  auto left = schoolbook<int64_t>(f, completion.big_g);
  left[0] -= q;
  EXPECT_EQ(left, schoolbook<int64_t>(g, completion.big_f));
}

// The largest coefficient of (Ff* + Gg*)/(ff* + gg*), by a direct Fourier transform.
double largest_quotient(const Small& f, const Small& g, const NtruCompletion& completion) {
  const size_t n = f.size();
  std::vector<std::complex<double>> roots(2 * n);
  for (size_t i = 0; i < 2 * n; ++i) {
    roots[i] = std::polar(1.0, std::numbers::pi * static_cast<double>(i) / static_cast<double>(n));
  }
  std::vector<double> quotient(n);
  for (size_t odd = 1; odd < n; odd += 2) {
    const auto power = [&](size_t i) { return roots[odd * i & (2 * n - 1)]; };
    const auto at = [&](const auto& a) {
      std::complex<double> sum;
      for (size_t i = 0; i < n; ++i) sum += power(i) * static_cast<double>(a[i]);
      return sum;
    };
    const auto value = (at(completion.big_f) * conj(at(f)) + at(completion.big_g) * conj(at(g))) /
                       (norm(at(f)) + norm(at(g)));
    for (size_t i = 0; i < n; ++i) quotient[i] += real(value * conj(power(i)));
  }
  double largest = 0;
  for (const double sum : quotient) largest = std::max(largest, std::abs(sum));
  return largest * 2 / static_cast<double>(n);
}

// Uniform in [-bound, bound], but for an odd sum.
Small random_small(std::mt19937& random, size_t n, int32_t bound) {
  Small a(n);
  int32_t sum = 0;
  for (int32_t& coefficient : a) {
    coefficient = static_cast<int32_t>(random() % (2 * bound + 1)) - bound;
    sum += coefficient;
  }
  if (sum % 2 == 0) a[0] ^= 1;
  return a;
}

bool resultants_are_coprime(const Small& f, const Small& g) {
  const auto resultant = [](const Small& a) {
    BigPolynomial norm = to_big_polynomial(a);
    while (norm.size() > 1) norm = field_norm(std::move(norm));
    return norm[0];
  };
  return gcd(resultant(f), resultant(g)) == 1;
}

void expect_schoolbook_product(const BigPolynomial& a, const BigPolynomial& b) {
  EXPECT_TRUE(std::ranges::equal(multiply(a, b), schoolbook<mpz_class>(a, b)));
}

TEST(BigPolynomial, MultipliesRandomOperands) {
  gmp_randclass random(gmp_randinit_mt);
  const auto draw = [&](size_t n, size_t bits) {
    BigPolynomial a(n);
    for (mpz_class& coefficient : a) {
      coefficient = random.get_z_bits(bits);
      coefficient -= random.get_z_bits(bits);
    }
    return a;
  };
  for (const size_t n : {1, 2, 8, 32}) {
    for (const size_t bits : {1, 31, 64, 65, 700}) {
      const BigPolynomial a = draw(n, bits);
      expect_schoolbook_product(a, a);
      expect_schoolbook_product(a, draw(n, 90));
      expect_schoolbook_product(a, BigPolynomial(n));
    }
  }
}

TEST(BigPolynomial, LargestProductsFitTheirSlots) {
  for (size_t bits = 1; bits <= 130; ++bits) {
    const mpz_class largest = (mpz_class(1) << bits) - 1;
    const BigPolynomial a(8, largest);
    expect_schoolbook_product(a, BigPolynomial(8, 7));
    expect_schoolbook_product(a, BigPolynomial(8, -7));
  }
}

TEST(BigPolynomial, FieldNormIsTheProductOfConjugates) {
  const Small a = {3, -1, 4, 1, -5, 9, 2, -6};
  const Small conjugate = {3, 1, 4, -1, -5, -9, 2, 6};
  const auto product = schoolbook<int32_t>(a, conjugate);
  const BigPolynomial expected = {product[0], product[2], product[4], product[6]};
  EXPECT_TRUE(field_norm(to_big_polynomial(a)) == expected);
}

// The blocks that GMP has given back to the heap on this thread.
struct Returned {
  size_t wiped = 0;
  size_t unwiped = 0;
};
thread_local Returned returned;

void* counting_reallocate(void* block, size_t /*old_size*/, size_t size) {
  ++returned.unwiped;  // realloc may leave the old bytes behind.
  return std::realloc(block, size);
}

void counting_free(void* block, size_t size) {
  const std::span bytes(static_cast<const uint8_t*>(block), size);
  const bool wiped = std::ranges::all_of(bytes, [](uint8_t byte) { return byte == 0; });
  ++(wiped ? returned.wiped : returned.unwiped);
  std::free(block);
}

// Before any test, so that the first GmpWipingScope finds it.
[[gnu::constructor]] void count_what_gmp_returns() {
  mp_set_memory_functions(nullptr, counting_reallocate, counting_free);
}

// It comes before the tests that open a scope themselves, whose effect would last.
TEST(GmpWiping, SolvingReturnsOnlyWipedBlocks) {
  returned = {};
  ASSERT_TRUE(ntru_solve(Small{3, 1, -2, 5}, Small{1, -4, 2, 2}, kQ));
  EXPECT_GT(returned.wiped, 0U);
  EXPECT_EQ(returned.unwiped, 0U);
}

TEST(GmpWiping, WipesANumberThatMovesAndOneThatIsFreed) {
  const GmpWipingScope scope;
  returned = {};
  {
    mpz_class number = 12345;
    mpz_realloc2(number.get_mpz_t(), 100000);
    EXPECT_EQ(returned.wiped, 1U);
  }
  EXPECT_EQ(returned.wiped, 2U);
  EXPECT_EQ(returned.unwiped, 0U);
}

TEST(GmpWiping, NumbersSurviveInstallationAndGrowth) {
  mpz_class number = 12345;
  const GmpWipingScope outer;
  const GmpWipingScope inner;
  number <<= 100000;
  number >>= 100000;
  mpz_realloc2(number.get_mpz_t(), 64);
  EXPECT_EQ(number.get_si(), 12345);
}

void expect_solved_if_coprime(const Small& f, const Small& g, int32_t q) {
  const auto completion = ntru_solve(f, g, q);
  ASSERT_EQ(completion.has_value(), resultants_are_coprime(f, g));
  if (!completion) return;
  expect_equation(f, g, q, *completion);
  EXPECT_LE(largest_quotient(f, g, *completion), 0.5 + 1e-6);
}

TEST(NtruSolve, SolvesAndReducesEveryCoprimePair) {
  std::mt19937 random(1);
  for (size_t n = 2; n <= 1024; n *= 2) {
    for (const int32_t q : {1, kQ}) {
      for (const int32_t bound : {2, 6, 127}) {
        SCOPED_TRACE(testing::Message() << "n " << n << ", q " << q << ", bound " << bound);
        for (int trial = 0; trial < (n <= 64 ? 20 : 2); ++trial) {
          const Small f = random_small(random, n, bound);
          expect_solved_if_coprime(f, random_small(random, n, bound), q);
        }
      }
    }
  }
}

// A factor (1 + x)² puts |f(ζ)| near 2^-12, and spreads the values of the deep field norms over far
// more bits than a double has.
TEST(NtruSolve, SolvesIllConditionedPairs) {
  std::mt19937 random(2);
  Small factor = {1, 2, 1};
  factor.resize(1024);
  for (int trial = 0; trial < 4; ++trial) {
    const Small f = schoolbook<int32_t>(random_small(random, 1024, 2), factor);
    expect_solved_if_coprime(f, random_small(random, 1024, 5), kQ);
  }
}

TEST(NtruSolve, SolvesForAUnit) {
  expect_solved_if_coprime({0, -1, 0, 0}, {0, 0, 0, 0}, kQ);
  expect_solved_if_coprime({3, 1, -2, 5}, {1, 0, 0, 0}, kQ);
}

TEST(NtruSolve, GivesNothingForUnsolvablePairs) {
  EXPECT_FALSE(ntru_solve(Small{1, 1, 0, 0}, Small{3, 0, 1, 2}, kQ));   // Both sums are even.
  EXPECT_FALSE(ntru_solve(Small{3, 6, 0, 0}, Small{0, 3, -9, 3}, kQ));  // 3 divides both.
  EXPECT_FALSE(ntru_solve(Small{2, 1, 4, 0}, Small{2, 1, 4, 0}, 1));
  EXPECT_FALSE(ntru_solve(Small{2, 1}, Small{0, 0}, 1));
  EXPECT_FALSE(ntru_solve(Small{0, 0}, Small{0, 0}, 1));
}

TEST(NtruSolve, GivesNothingForZeroF) { EXPECT_FALSE(ntru_solve(Small{0, 0}, Small{1, 0}, kQ)); }

// (1 + x)^20 has a value near 2^-167, which the FFT cannot tell from its own rounding error.
TEST(NtruSolve, GivesNothingWhenPrecisionRunsOut) {
  Small f(1024);
  f[0] = 1;
  for (int power = 1; power <= 20; ++power) {
    for (int i = power; i > 0; --i) f[i] += f[i - 1];
  }
  std::mt19937 random(3);
  const Small g = random_small(random, 1024, 5);
  ASSERT_TRUE(resultants_are_coprime(f, g));
  EXPECT_FALSE(ntru_solve(f, g, kQ));
}

void expect_sizes_refused(size_t f_size, size_t g_size) {
  EXPECT_THROW(ntru_solve(Small(f_size, 1), Small(g_size, 1), kQ), std::invalid_argument);
}

TEST(NtruSolve, RefusesBadSizes) {
  for (const size_t n : {0, 1, 3, 768, 2048}) expect_sizes_refused(n, n);
  expect_sizes_refused(4, 8);
}

TEST(NtruSolve, ThreadsAgree) {
  std::mt19937 random(4);
  const Small f = random_small(random, 512, 6);
  const Small g = random_small(random, 512, 6);
  const auto solve = [&] { return ntru_solve(f, g, kQ).value().big_f; };
  std::array<std::future<SecretVector<int32_t>>, 4> results;
  for (auto& result : results) result = std::async(std::launch::async, solve);
  const auto expected = solve();
  for (auto& result : results) EXPECT_EQ(result.get(), expected);
}

}  // namespace
}  // namespace gpusign
