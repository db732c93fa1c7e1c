#include "formats/keys/encrypted_key.h"

#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <bit>

#include "formats/asn1/der.h"
#include "formats/keys/key_file.h"

namespace gpusign {
namespace {

// The limit on r p: scrypt also runs 128 r p bytes through PBKDF2, which is far slower than its
// loop.
constexpr uint64_t kMaxScryptWidth = 1024;

constexpr std::array kHmacs = {NID_hmacWithSHA1,      NID_hmacWithSHA224, NID_hmacWithSHA256,
                               NID_hmacWithSHA384,    NID_hmacWithSHA512, NID_hmacWithSHA512_224,
                               NID_hmacWithSHA512_256};
constexpr std::array kCiphers = {NID_aes_128_cbc, NID_aes_192_cbc, NID_aes_256_cbc,
                                 NID_des_ede3_cbc};

// Owns what libcrypto has just parsed. Null means bad syntax, unless memory ran out.
template <class T>
auto own(void* parsed, void (*release)(T*)) {
  if (parsed == nullptr && errno == ENOMEM) throw std::bad_alloc();
  if (parsed == nullptr) throw der::Error("a field has the wrong type");
  return std::unique_ptr<T, void (*)(T*)>(static_cast<T*>(parsed), release);
}

template <class T>
auto parameters_of(const X509_ALGOR& algorithm, const ASN1_ITEM* type, void (*release)(T*)) {
  return own(ASN1_TYPE_unpack_sequence(type, algorithm.parameter), release);
}

// The algorithm's NID, which must be one of `known`.
int identify(const X509_ALGOR& algorithm, std::span<const int> known) {
  const int nid = OBJ_obj2nid(algorithm.algorithm);
  if (std::ranges::count(known, nid) != 0) return nid;
  std::array<char, 320> oid{};
  OBJ_obj2txt(oid.data(), oid.size(), algorithm.algorithm, 1);
  throw KeyFileError("the key is encrypted with OID " + std::string(oid.data()) +
                     ", which is not supported; encrypt it anew with 'openssl pkcs8 -topk8'");
}

const EVP_CIPHER* cipher_of(const EncryptedKey& key) {
  const EVP_CIPHER* cipher = EVP_get_cipherbyname(std::string(key.cipher).c_str());
  if (cipher == nullptr) {
    throw std::runtime_error("libcrypto cannot compute " + std::string(key.cipher));
  }
  return cipher;
}

std::string_view digest_of(int hmac) {
  int digest = NID_undef;
  EVP_PBE_find(EVP_PBE_TYPE_PRF, hmac, nullptr, &digest, nullptr);
  return OBJ_nid2sn(digest);
}

std::vector<uint8_t> bytes_of(const ASN1_STRING* string) {
  const uint8_t* bytes = ASN1_STRING_get0_data(string);
  return {bytes, bytes + ASN1_STRING_length(string)};
}

std::vector<uint8_t> bytes_of(const ASN1_TYPE* value) {
  if (value == nullptr || value->type != V_ASN1_OCTET_STRING) {
    throw der::Error("a field has the wrong type");
  }
  return bytes_of(value->value.octet_string);
}

// A positive integer, or 0 for an absent one. It saturates at 2^32, which is past every limit.
uint64_t count_of(const ASN1_INTEGER* integer) {
  if (integer == nullptr) return 0;
  uint64_t count = UINT64_MAX;
  const bool negative = ASN1_STRING_type(integer) == V_ASN1_NEG_INTEGER;
  if (negative || (ASN1_INTEGER_get_uint64(&count, integer) == 1 && count == 0)) {
    throw der::Error("a count is not positive");
  }
  return std::min(count, uint64_t{1} << 32);
}

KeyDerivation read_scrypt(const X509_ALGOR& function) {
  const auto fields = parameters_of(function, ASN1_ITEM_rptr(SCRYPT_PARAMS), SCRYPT_PARAMS_free);
  KeyDerivation scrypt = {.salt = bytes_of(fields->salt),
                          .digest = {},
                          .cost = count_of(fields->costParameter),
                          .block_size = count_of(fields->blockSize),
                          .parallelism = count_of(fields->parallelizationParameter),
                          .key_bytes = count_of(fields->keyLength)};
  if (scrypt.block_size > kMaxScryptWidth / scrypt.parallelism ||
      128 * scrypt.cost * scrypt.block_size * scrypt.parallelism > kMaxScryptBytes) {
    throw KeyFileError("its scrypt parameters are over the limit of 1 GiB of work");
  }
  // RFC 7914, section 2: 1 < N < 2^(16 r), and a power of two.
  if (scrypt.cost == 1 || !std::has_single_bit(scrypt.cost) ||
      (scrypt.block_size == 1 && scrypt.cost > UINT16_MAX)) {
    throw der::Error("scrypt's cost is invalid");
  }
  return scrypt;
}

KeyDerivation read_pbkdf2(const X509_ALGOR& function) {
  const auto fields = parameters_of(function, ASN1_ITEM_rptr(PBKDF2PARAM), PBKDF2PARAM_free);
  if (count_of(fields->iter) > kMaxPbkdf2Iterations) {
    throw KeyFileError("its PBKDF2 iterations are over the limit of 10 million");
  }
  return {.salt = bytes_of(fields->salt),
          .digest = digest_of(fields->prf ? identify(*fields->prf, kHmacs) : NID_hmacWithSHA1),
          .cost = count_of(fields->iter),
          .key_bytes = count_of(fields->keylength)};
}

}  // namespace

EncryptedKey parse_encrypted_key(Bytes der) {
  der::Reader outer(der);
  der::Reader fields = outer.read_sequence();
  const Bytes identifier = fields.read_value(der::kSequence).whole;
  const uint8_t* at = identifier.data();
  errno = 0;
  const auto scheme = own(d2i_X509_ALGOR(nullptr, &at, std::ssize(identifier)), X509_ALGOR_free);
  identify(*scheme, std::array{NID_pbes2});
  const auto pbes2 = parameters_of(*scheme, ASN1_ITEM_rptr(PBE2PARAM), PBE2PARAM_free);

  EncryptedKey key;
  const int function = identify(*pbes2->keyfunc, std::array{NID_id_pbkdf2, NID_id_scrypt});
  key.derivation = (function == NID_id_scrypt ? read_scrypt : read_pbkdf2)(*pbes2->keyfunc);
  key.cipher = OBJ_nid2sn(identify(*pbes2->encryption, kCiphers));
  key.iv = bytes_of(pbes2->encryption->parameter);
  const Bytes ciphertext = fields.read(der::kOctetString);
  key.ciphertext.assign(ciphertext.begin(), ciphertext.end());
  fields.expect_end();
  outer.expect_end();

  const EVP_CIPHER* cipher = cipher_of(key);
  const size_t key_bytes = EVP_CIPHER_get_key_length(cipher);
  const size_t block_bytes = EVP_CIPHER_get_block_size(cipher);
  if (key.derivation.key_bytes == 0) key.derivation.key_bytes = key_bytes;
  if (key.derivation.key_bytes != key_bytes || key.iv.size() != block_bytes || ciphertext.empty() ||
      ciphertext.size() % block_bytes != 0) {
    throw der::Error("a length does not suit its cipher");
  }
  return key;
}

SecretBytes encode_encrypted_key(EncryptedKey key) {
  KeyDerivation& pbkdf2 = key.derivation;
  const int hmac = *std::ranges::find(kHmacs, pbkdf2.digest, digest_of);
  const std::unique_ptr<X509_ALGOR, void (*)(X509_ALGOR*)> scheme(
      PKCS5_pbe2_set_iv(cipher_of(key), static_cast<int>(pbkdf2.cost), pbkdf2.salt.data(),
                        static_cast<int>(pbkdf2.salt.size()), key.iv.data(), hmac),
      X509_ALGOR_free);
  std::vector<uint8_t> identifier(std::max(i2d_X509_ALGOR(scheme.get(), nullptr), 0));
  uint8_t* out = identifier.data();
  if (identifier.empty() || i2d_X509_ALGOR(scheme.get(), &out) <= 0) {
    throw std::runtime_error("libcrypto cannot encode PBES2");
  }
  return der::encode(der::kSequence,
                     {identifier, der::encode(der::kOctetString, {key.ciphertext})});
}

}  // namespace gpusign
