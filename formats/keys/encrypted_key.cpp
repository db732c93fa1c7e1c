#include "formats/keys/encrypted_key.h"

#include <algorithm>
#include <array>
#include <bit>

#include "formats/asn1/der.h"
#include "formats/keys/key_file.h"

namespace gpusign {
namespace {

constexpr std::string_view kPbes2 = "1.2.840.113549.1.5.13";
constexpr std::string_view kPbkdf2 = "1.2.840.113549.1.5.12";
constexpr std::string_view kScrypt = "1.3.6.1.4.1.11591.4.11";
// Beside its main loop, scrypt runs 128 r p bytes through PBKDF2, which is far slower.
constexpr uint64_t kMaxScryptWidth = 1024;

struct Hmac {
  std::string_view oid;
  std::string_view name;
};
constexpr auto kHmacs = std::to_array<Hmac>({
    {"1.2.840.113549.2.7", "SHA1"},  // The default.
    {"1.2.840.113549.2.8", "SHA224"},
    {"1.2.840.113549.2.9", "SHA256"},
    {"1.2.840.113549.2.10", "SHA384"},
    {"1.2.840.113549.2.11", "SHA512"},
    {"1.2.840.113549.2.12", "SHA512-224"},
    {"1.2.840.113549.2.13", "SHA512-256"},
});

struct Cipher {
  std::string_view oid;
  std::string_view name;
  size_t key_bytes;
  size_t block_bytes;
};
constexpr auto kCiphers = std::to_array<Cipher>({
    {"2.16.840.1.101.3.4.1.2", "AES-128-CBC", 16, 16},
    {"2.16.840.1.101.3.4.1.22", "AES-192-CBC", 24, 16},
    {"2.16.840.1.101.3.4.1.42", "AES-256-CBC", 32, 16},
    {"1.2.840.113549.3.7", "DES-EDE3-CBC", 24, 8},
});

[[noreturn]] void refuse_scheme(const std::string& oid) {
  throw KeyFileError("the key is encrypted with OID " + oid +
                     ", which is not supported; encrypt it anew with 'openssl pkcs8 -topk8'");
}

template <class Table>
const auto& read_one_of(const Table& table, der::Reader& fields) {
  const std::string oid = fields.read_oid();
  for (const auto& entry : table) {
    if (entry.oid == oid) return entry;
  }
  refuse_scheme(oid);
}

template <class Table>
SecretBytes encode_oid_of(const Table& table, std::string_view name) {
  const auto named = [&](const auto& entry) { return entry.name == name; };
  return der::encode_oid(std::find_if(table.begin(), table.end(), named)->oid);
}

std::vector<uint8_t> read_octets(der::Reader& fields) {
  const Bytes bytes = fields.read(der::kOctetString);
  return {bytes.begin(), bytes.end()};
}

// Positive. It saturates at 2^32, which is past every limit.
uint64_t read_count(der::Reader& fields) {
  const Bytes digits = fields.read(der::kInteger);
  uint64_t count = 0;
  for (const uint8_t digit : digits) count = std::min(count << 8 | digit, uint64_t{1} << 32);
  if (count == 0 || digits.front() >= 0x80) throw der::Error("a count is not positive");
  return count;
}

SecretBytes encode_count(uint64_t count) {
  SecretBytes digits(std::bit_width(count) / 8 + 1);
  for (auto digit = digits.rbegin(); count != 0; count >>= 8) *digit++ = count & 0xff;
  return der::encode(der::kInteger, {digits});
}

void check_scrypt(const KeyDerivation& scrypt) {
  if (scrypt.block_size > kMaxScryptWidth / scrypt.parallelism ||
      128 * scrypt.cost * scrypt.block_size * scrypt.parallelism > kMaxScryptBytes) {
    throw KeyFileError("its scrypt parameters are over the limit of 1 GiB of work");
  }
  // RFC 7914, section 2: 1 < N < 2^(16 r), and a power of two.
  if (scrypt.cost == 1 || !std::has_single_bit(scrypt.cost) ||
      (scrypt.block_size == 1 && scrypt.cost > UINT16_MAX)) {
    throw der::Error("scrypt's cost is invalid");
  }
}

KeyDerivation read_derivation(der::Reader identifier) {
  const std::string oid = identifier.read_oid();
  if (oid != kPbkdf2 && oid != kScrypt) refuse_scheme(oid);
  der::Reader fields = identifier.read_sequence();
  identifier.expect_end();

  KeyDerivation derivation;
  derivation.salt = read_octets(fields);
  derivation.cost = read_count(fields);
  if (oid == kScrypt) {
    derivation.block_size = read_count(fields);
    derivation.parallelism = read_count(fields);
    check_scrypt(derivation);
  } else if (derivation.cost > kMaxPbkdf2Iterations) {
    throw KeyFileError("its PBKDF2 iterations are over the limit of 10 million");
  }
  if (fields.next_is(der::kInteger)) derivation.key_bytes = read_count(fields);
  if (oid == kPbkdf2) {
    derivation.digest = kHmacs.front().name;
    if (fields.next_is(der::kSequence)) {
      der::Reader hmac = fields.read_sequence();
      derivation.digest = read_one_of(kHmacs, hmac).name;
      hmac.read_optional(der::kNull);
      hmac.expect_end();
    }
  }
  fields.expect_end();
  return derivation;
}

SecretBytes sequence(std::initializer_list<Bytes> parts) {
  return der::encode(der::kSequence, parts);
}

}  // namespace

EncryptedKey parse_encrypted_key(Bytes der) {
  der::Reader outer(der);
  der::Reader fields = outer.read_sequence();
  der::Reader identifier = fields.read_sequence();
  if (const std::string oid = identifier.read_oid(); oid != kPbes2) refuse_scheme(oid);
  der::Reader parameters = identifier.read_sequence();

  EncryptedKey key;
  key.derivation = read_derivation(parameters.read_sequence());
  der::Reader scheme = parameters.read_sequence();
  const Cipher& cipher = read_one_of(kCiphers, scheme);
  key.cipher = cipher.name;
  key.iv = read_octets(scheme);
  key.ciphertext = read_octets(fields);
  for (const der::Reader& reader : {scheme, parameters, identifier, fields, outer}) {
    reader.expect_end();
  }

  size_t& key_bytes = key.derivation.key_bytes;
  if (key_bytes == 0) key_bytes = cipher.key_bytes;
  if (key_bytes != cipher.key_bytes || key.iv.size() != cipher.block_bytes ||
      key.ciphertext.empty() || key.ciphertext.size() % cipher.block_bytes != 0) {
    throw der::Error("a length does not suit its cipher");
  }
  return key;
}

SecretBytes encode_encrypted_key(const EncryptedKey& key) {
  const KeyDerivation& pbkdf2 = key.derivation;
  const SecretBytes hmac =
      sequence({encode_oid_of(kHmacs, pbkdf2.digest), der::encode(der::kNull, {})});
  const SecretBytes derivation = sequence(
      {der::encode_oid(kPbkdf2),
       sequence({der::encode(der::kOctetString, {pbkdf2.salt}), encode_count(pbkdf2.cost), hmac})});
  const SecretBytes scheme =
      sequence({encode_oid_of(kCiphers, key.cipher), der::encode(der::kOctetString, {key.iv})});
  return sequence({sequence({der::encode_oid(kPbes2), sequence({derivation, scheme})}),
                   der::encode(der::kOctetString, {key.ciphertext})});
}

}  // namespace gpusign
