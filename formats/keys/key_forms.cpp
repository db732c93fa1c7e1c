// The layouts that encoders have given to the key inside a key file.
#include <algorithm>
#include <bit>

#include "formats/asn1/der.h"
#include "formats/keys/key_file.h"

namespace gpusign {
namespace {

constexpr uint8_t kSeedTag = 0x80;
constexpr size_t kStoredSeedBytes = 32;
constexpr uint8_t kFalconSecretHeader = 0x50;

constexpr const char* kUnknownForm =
    "the private key has an unsupported layout, or the wrong size for its algorithm";

SecretBytes copy_sized(Bytes bytes, size_t size) {
  if (bytes.size() != size) throw KeyFileError(kUnknownForm);
  return {bytes.begin(), bytes.end()};
}

void append(SecretBytes& out, Bytes bytes) {
  const size_t size = out.size();
  out.resize(size + bytes.size());
  std::copy(bytes.begin(), bytes.end(), out.data() + size);
}

// log2 of the degree, which begins Falcon's raw keys and is left out of the sequences.
uint8_t log_degree(size_t degree) { return static_cast<uint8_t>(std::countr_zero(degree)); }

SecretBytes read_public_sequence(der::Reader fields) {
  const Bytes first = fields.read(der::kOctetString);
  const std::optional<Bytes> t1 = fields.read_optional(der::kOctetString);
  fields.expect_end();
  SecretBytes key;
  if (!t1) key.push_back(log_degree(first.size() * 8 / 14));
  append(key, first);
  if (t1) append(key, *t1);
  return key;
}

// Reads a version, then Dilithium's ρ, K, tr, s1, s2 and t0, or Falcon's f, g, F and public key.
PrivateKeyParts read_field_sequence(der::Reader& fields) {
  const Bytes version = fields.read(der::kInteger);
  if (version.size() != 1 || version.front() > 1) throw KeyFileError(kUnknownForm);
  PrivateKeyParts parts;
  if (fields.next_is(der::kBitString)) {
    for (int field = 0; field < 6; ++field) append(parts.secret_key, fields.read_bits());
    return parts;
  }
  const Bytes f = fields.read(der::kOctetString);
  const Bytes g = fields.read(der::kOctetString);
  const Bytes big_f = fields.read(der::kOctetString);  // A byte for each coefficient.
  parts.secret_key.push_back(kFalconSecretHeader | log_degree(big_f.size()));
  for (const Bytes polynomial : {f, g, big_f}) append(parts.secret_key, polynomial);
  if (fields.next_is(der::kSequence)) {
    parts.public_key = read_public_sequence(fields.read_sequence());
  }
  return parts;
}

PrivateKeyParts read_tagged_form(der::Reader& reader, size_t secret_key_bytes,
                                 size_t public_key_bytes) {
  PrivateKeyParts parts;
  if (reader.next_is(kSeedTag)) {
    parts.seed = copy_sized(reader.read(kSeedTag), kStoredSeedBytes);
  } else if (reader.next_is(der::kSequence)) {
    der::Reader fields = reader.read_sequence();
    if (fields.next_is(der::kInteger)) {
      parts = read_field_sequence(fields);
      if (parts.secret_key.size() != secret_key_bytes) throw KeyFileError(kUnknownForm);
    } else {
      parts.seed = copy_sized(fields.read(der::kOctetString), kStoredSeedBytes);
      parts.secret_key = copy_sized(fields.read(der::kOctetString), secret_key_bytes);
    }
    fields.expect_end();
  } else {
    Bytes keys = reader.read(der::kOctetString);
    if (keys.size() > secret_key_bytes) {
      parts.public_key = copy_sized(keys.subspan(secret_key_bytes), public_key_bytes);
      keys = keys.first(secret_key_bytes);
    }
    parts.secret_key = copy_sized(keys, secret_key_bytes);
  }
  return parts;
}

}  // namespace

PrivateKeyParts split_private_key(Bytes private_key, size_t secret_key_bytes,
                                  size_t public_key_bytes) {
  // Lengths are tried before tags, since the first byte of a bare key can look like a tag.
  PrivateKeyParts parts;
  if (private_key.size() == secret_key_bytes) {
    append(parts.secret_key, private_key);
  } else if (private_key.size() == kStoredSeedBytes) {
    append(parts.seed, private_key);
  } else {
    try {
      der::Reader reader(private_key);
      parts = read_tagged_form(reader, secret_key_bytes, public_key_bytes);
      reader.expect_end();
    } catch (const der::Error&) {
      throw KeyFileError(kUnknownForm);
    }
  }
  return parts;
}

SecretBytes unwrap_public_key(Bytes public_key, size_t public_key_bytes) {
  const auto as_it_is = [&] { return SecretBytes(public_key.begin(), public_key.end()); };
  if (public_key.size() == public_key_bytes) return as_it_is();
  try {
    der::Reader reader(public_key);
    SecretBytes key = read_public_sequence(reader.read_sequence());
    reader.expect_end();
    return key;
  } catch (const der::Error&) {
    return as_it_is();
  }
}

}  // namespace gpusign
