#include "tests/support/quick_signers.h"

#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/obj_mac.h>

#include <algorithm>

#include "formats/asn1/der.h"
#include "gpu/base/portable.h"

namespace gpusign::test {
namespace {

using Number = std::unique_ptr<BIGNUM, decltype(&BN_free)>;
using GroupPoint = std::unique_ptr<EC_POINT, decltype(&EC_POINT_free)>;

size_t bits_of(const mpz_class& value) { return mpz_sizeinbase(value.get_mpz_t(), 2); }

Number number_of(const mpz_class& value) {
  const ByteString bytes = big_endian(value, bits_of(value) / 8 + 1);
  return {BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr), BN_free};
}

mpz_class value_of(const BIGNUM* number) {
  ByteString bytes(BN_num_bytes(number));
  BN_bn2bin(number, bytes.data());
  return integer_of(bytes);
}

ByteString encoding_of(const EC_GROUP* group, const EC_POINT* point) {
  ByteString out(128);
  out.resize(EC_POINT_point2oct(group, point, POINT_CONVERSION_UNCOMPRESSED, out.data(), out.size(),
                                nullptr));
  return out;
}

ByteString key_info_of(std::string_view oid, Bytes parameters, Bytes key) {
  return der_value(der::kSequence, {der_value(der::kSequence, {der::encode_oid(oid), parameters}),
                                    der::encode_bits(key)});
}

// EMSA-PKCS1-v1_5.
ByteString pad_pkcs1(Sha2Kind hash, Bytes digest, size_t size) {
  const std::string oid = std::string("2.16.840.1.101.3.4.2.") + "4123"[static_cast<int>(hash)];
  const ByteString info = der_value(
      der::kSequence, {der_value(der::kSequence, {der::encode_oid(oid), der_value(der::kNull, {})}),
                       der_value(der::kOctetString, {digest})});
  return joined({ByteString{0, 1}, ByteString(size - info.size() - 3, 0xff), ByteString(1), info});
}

// EMSA-PSS.
ByteString pad_pss(const ClassicalMethod& method, Bytes digest, size_t em_bits, Bytes salt) {
  const size_t size = (em_bits + 7) / 8;
  const ByteString h = sha2_by_libcrypto(method.hash, joined({ByteString(8), digest, salt}));
  ByteString db = joined({ByteString(size - salt.size() - h.size() - 2), ByteString{1}, salt});
  for (size_t at = 0, counter = 0; at < db.size(); ++counter) {
    const ByteString seed = joined({h, big_endian(counter, 4)});
    for (const uint8_t mask : sha2_by_libcrypto(method.mask_hash, seed)) {
      if (at < db.size()) db[at++] ^= mask;
    }
  }
  db[0] &= static_cast<uint8_t>(0xff >> (8 * size - em_bits));
  return joined({ByteString(em_bits % 8 == 0 ? 1 : 0), db, h, ByteString{0xbc}});
}

}  // namespace

ByteString random_bytes(Random& random, size_t size) {
  ByteString bytes(Batch::padded(size));
  for (size_t at = 0; at < size; at += 8) store_aligned(&bytes[at], random());
  bytes.resize(size);
  return bytes;
}

mpz_class random_below(Random& random, const mpz_class& bound) {
  return integer_of(random_bytes(random, bits_of(bound) / 8 + 9)) % bound;
}

mpz_class integer_of(Bytes big_endian) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), big_endian.size(), 1, 1, 0, 0, big_endian.data());
  return value;
}

ByteString big_endian(const mpz_class& value, size_t size) {
  ByteString bytes(size);
  mpz_export(&bytes.at(size - (bits_of(value) + 7) / 8), nullptr, 1, 1, 0, 0, value.get_mpz_t());
  return bytes;
}

mpz_class inverse_of(const mpz_class& value, const mpz_class& modulus) {
  mpz_class inverse;
  mpz_invert(inverse.get_mpz_t(), value.get_mpz_t(), modulus.get_mpz_t());
  return inverse;
}

ByteString joined(std::initializer_list<Bytes> parts) {
  ByteString whole;
  for (const Bytes part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

ByteString der_value(uint8_t tag, std::initializer_list<Bytes> parts) {
  return joined({der::encode(tag, parts)});
}

ByteString der_integer(const mpz_class& value) {
  return der_value(der::kInteger, {big_endian(value, bits_of(value) / 8 + 1)});
}

ByteString der_pair(const mpz_class& first, const mpz_class& second) {
  return der_value(der::kSequence, {der_integer(first), der_integer(second)});
}

ByteString sha2_by_libcrypto(Sha2Kind hash, Bytes message) {
  const auto fetch = [](const char* name) { return EVP_MD_fetch(nullptr, name, nullptr); };
  static const std::array hashes = {fetch("SHA224"), fetch("SHA256"), fetch("SHA384"),
                                    fetch("SHA512")};
  ByteString digest(digest_bytes(hash));
  EVP_Digest(message.data(), message.size(), digest.data(), nullptr,
             hashes.at(static_cast<size_t>(hash)), nullptr);
  return digest;
}

Curve::Curve(size_t bits)
    : size(bits / 8),
      group_(EC_GROUP_new_by_curve_name(bits == 256 ? NID_X9_62_prime256v1 : NID_secp384r1),
             EC_GROUP_free) {
  p = value_of(EC_GROUP_get0_field(group_.get()));
  n = value_of(EC_GROUP_get0_order(group_.get()));
}

ByteString Curve::combine(const mpz_class& a, const mpz_class& b, Bytes point) const {
  const GroupPoint other(EC_POINT_new(group_.get()), EC_POINT_free);
  const GroupPoint sum(EC_POINT_new(group_.get()), EC_POINT_free);
  const bool has_other =
      !point.empty() &&
      EC_POINT_oct2point(group_.get(), other.get(), point.data(), point.size(), nullptr) == 1;
  EC_POINT_mul(group_.get(), sum.get(), number_of(a).get(), has_other ? other.get() : nullptr,
               has_other ? number_of(b).get() : nullptr, nullptr);
  return encoding_of(group_.get(), sum.get());
}

ByteString Curve::point_with_x(const mpz_class& x) const {
  const GroupPoint point(EC_POINT_new(group_.get()), EC_POINT_free);
  const bool exists = EC_POINT_set_compressed_coordinates(group_.get(), point.get(),
                                                          number_of(x).get(), 0, nullptr) == 1;
  return exists ? encoding_of(group_.get(), point.get()) : ByteString();
}

ByteString Curve::key_info(Bytes point) const {
  const char* curve = size == 32 ? "1.2.840.10045.3.1.7" : "1.3.132.0.34";
  return key_info_of("1.2.840.10045.2.1", der::encode_oid(curve), point);
}

QuickEcdsa::QuickEcdsa(const Curve& curve, const mpz_class& secret, Random& random, size_t nonces)
    : point(curve.combine(secret)), curve_(curve), secret_(secret) {
  while (nonces_.size() < nonces) {
    const mpz_class k = 1 + random_below(random, curve.n - 1);
    nonces_.push_back({curve.x_of(curve.combine(k)) % curve.n, inverse_of(k, curve.n)});
  }
}

std::pair<mpz_class, mpz_class> QuickEcdsa::sign(Bytes digest, Random& random) const {
  const auto& [r, inverse] = nonces_[random() % nonces_.size()];
  return {r, inverse * (curve_.leftmost_bits(digest) + r * secret_) % curve_.n};
}

QuickRsa::QuickRsa(size_t modulus_bits, unsigned exponent, Random& random)
    : bits(modulus_bits), size((bits + 7) / 8), e(exponent) {
  while (bits_of(n) + 128 < bits) add_factor(mpz_class(random() >> 1 | uint64_t{1} << 62));
  const mpz_class least = (mpz_class(1) << (bits - 1)) / n;
  add_factor(least + random_below(random, least - (1 << 20)));
  for (Factor& factor : factors_) {
    const mpz_class others = n / factor.prime;
    factor.unit = others * inverse_of(others, factor.prime);
  }
}

void QuickRsa::add_factor(mpz_class above) {
  do {
    mpz_nextprime(above.get_mpz_t(), above.get_mpz_t());
  } while (gcd(above - 1, mpz_class(e)) != 1);
  factors_.push_back({above, inverse_of(e, above - 1), 0});
  n *= above;
}

ByteString QuickRsa::pad(const ClassicalMethod& method, Bytes digest, Random& random) const {
  if (method.kind == ClassicalMethod::kRsaPkcs1) return pad_pkcs1(method.hash, digest, size);
  return pad_pss(method, digest, bits - 1, random_bytes(random, method.salt_bytes));
}

ByteString QuickRsa::sign(Bytes padded) const {
  const mpz_class message = integer_of(padded);
  mpz_class root;
  mpz_class sum;
  for (const auto& [prime, exponent, unit] : factors_) {
    mpz_mod(root.get_mpz_t(), message.get_mpz_t(), prime.get_mpz_t());
    mpz_powm(root.get_mpz_t(), root.get_mpz_t(), exponent.get_mpz_t(), prime.get_mpz_t());
    mpz_addmul(sum.get_mpz_t(), unit.get_mpz_t(), root.get_mpz_t());
  }
  return big_endian(sum % n, size);
}

ByteString QuickRsa::key_info() const {
  return key_info_of("1.2.840.113549.1.1.1", der_value(der::kNull, {}), der_pair(n, e));
}

}  // namespace gpusign::test
