// Throw-away ECDSA and RSA keys that sign in microseconds, so that tests and benchmarks can verify
// millions of distinct signatures. They have no security, but cost a verifier what real keys do.
#pragma once

#include <gmpxx.h>

#include <random>

#include "gpu/api/classical.h"
#include "tests/support/batches.h"

struct ec_group_st;

namespace gpusign::test {

using Random = std::mt19937_64;

ByteString random_bytes(Random& random, size_t size);
mpz_class random_below(Random& random, const mpz_class& bound);
mpz_class integer_of(Bytes big_endian);
ByteString big_endian(const mpz_class& value, size_t size);
mpz_class inverse_of(const mpz_class& value, const mpz_class& modulus);

ByteString joined(std::initializer_list<Bytes> parts);
ByteString der_value(uint8_t tag, std::initializer_list<Bytes> parts);
ByteString der_integer(const mpz_class& value);
// An Ecdsa-Sig-Value or an RSAPublicKey.
ByteString der_pair(const mpz_class& first, const mpz_class& second);

ByteString sha2_by_libcrypto(Sha2Kind hash, Bytes message);

// P-256 or P-384, in libcrypto. A point is its encoding, which is one zero at infinity.
class Curve {
 public:
  explicit Curve(size_t bits);

  // a·G + b·point.
  [[nodiscard]] ByteString combine(const mpz_class& a, const mpz_class& b = 0,
                                   Bytes point = {}) const;
  // Empty if no point has this x.
  [[nodiscard]] ByteString point_with_x(const mpz_class& x) const;
  [[nodiscard]] mpz_class x_of(Bytes point) const { return integer_of(point.subspan(1, size)); }
  // The number that ECDSA makes of a hash.
  [[nodiscard]] mpz_class leftmost_bits(Bytes digest) const {
    return integer_of(digest.first(std::min(size, digest.size())));
  }
  [[nodiscard]] ByteString key_info(Bytes point) const;

  size_t size;
  mpz_class p;
  mpz_class n;

 private:
  std::shared_ptr<ec_group_st> group_;
};

// It uses a few nonces again and again, so signing needs no point arithmetic.
class QuickEcdsa {
 public:
  QuickEcdsa(const Curve& curve, const mpz_class& secret, Random& random, size_t nonces);

  [[nodiscard]] std::pair<mpz_class, mpz_class> sign(Bytes digest, Random& random) const;

  ByteString point;

 private:
  struct Nonce {
    mpz_class r;
    mpz_class inverse;
  };

  const Curve& curve_;
  mpz_class secret_;
  std::vector<Nonce> nonces_;
};

// Its modulus is a product of primes of about 64 bits.
class QuickRsa {
 public:
  QuickRsa(size_t modulus_bits, unsigned exponent, Random& random);

  // RFC 8017's encoded message, as many bytes long as the modulus.
  [[nodiscard]] ByteString pad(const ClassicalMethod& method, Bytes digest, Random& random) const;
  // The e-th root modulo n.
  [[nodiscard]] ByteString sign(Bytes padded) const;
  [[nodiscard]] ByteString key_info() const;

  size_t bits;
  size_t size;
  unsigned e;
  mpz_class n = 1;

 private:
  struct Factor {
    mpz_class prime;
    mpz_class exponent;
    mpz_class unit;  // 1 modulo this prime, and 0 modulo the others.
  };

  void add_factor(mpz_class above);

  std::vector<Factor> factors_;
};

}  // namespace gpusign::test
