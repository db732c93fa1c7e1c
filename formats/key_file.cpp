#include "formats/key_file.h"

#include "formats/der.h"
#include "formats/pem.h"

namespace gpusign {
namespace {

constexpr std::string_view kPrivateLabel = "PRIVATE KEY";
constexpr std::string_view kPublicLabel = "PUBLIC KEY";
constexpr uint8_t kAttributesTag = 0xa0;
constexpr uint8_t kPublicKeyTag = 0x81;
constexpr uint8_t kSeedTag = 0x80;
constexpr size_t kStoredSeedBytes = 32;

constexpr const char* kEncrypted =
    "the key is encrypted, which is not supported; decrypt it first with 'openssl pkey'";
constexpr const char* kUnknownForm =
    "the private key has an unsupported layout, or the wrong size for its algorithm";
constexpr const char* kCertificate =
    "this is a certificate, not a key; extract its key with 'openssl x509 -pubkey -noout'";

// Parameters are passed over. Our algorithms have none, and for the others the OID alone makes the
// better error.
std::string read_algorithm(der::Reader& fields) {
  der::Reader identifier = fields.read_sequence();
  if (!identifier.next_is(der::kOid)) throw KeyFileError(kCertificate);
  return identifier.read_oid();
}

KeyFile read_private_fields(der::Reader& fields) {
  const Bytes version = fields.read(der::kInteger);
  if (version.size() != 1 || version.front() > 1) {
    throw KeyFileError("the key has a PKCS#8 version that this gpusign does not know");
  }
  KeyFile file;
  file.oid = read_algorithm(fields);
  const Bytes key = fields.read(der::kOctetString);
  file.private_key.emplace(key.begin(), key.end());
  fields.read_optional(kAttributesTag);
  if (fields.next_is(kPublicKeyTag)) {
    const Bytes public_key = fields.read_bits(kPublicKeyTag);
    file.public_key.emplace(public_key.begin(), public_key.end());
  }
  return file;
}

KeyFile read_public_fields(der::Reader& fields) {
  KeyFile file;
  file.oid = read_algorithm(fields);
  // EncryptedPrivateKeyInfo differs from a public key only in this tag.
  if (fields.next_is(der::kOctetString)) throw KeyFileError(kEncrypted);
  const Bytes key = fields.read_bits();
  file.public_key.emplace(key.begin(), key.end());
  return file;
}

KeyFile parse_der(Bytes content) {
  der::Reader outer(content);
  der::Reader fields = outer.read_sequence();
  outer.expect_end();
  KeyFile file =
      fields.next_is(der::kInteger) ? read_private_fields(fields) : read_public_fields(fields);
  fields.expect_end();
  return file;
}

[[noreturn]] void refuse_label(std::string_view label) {
  if (label == "ENCRYPTED PRIVATE KEY") throw KeyFileError(kEncrypted);
  if (label.ends_with("CERTIFICATE")) throw KeyFileError(kCertificate);
  throw KeyFileError("its PEM label is '" + std::string(label) +
                     "', not 'PRIVATE KEY' or 'PUBLIC KEY'");
}

std::optional<pem::Block> find_key_block(std::string_view text) {
  std::optional<pem::Block> private_block;
  std::optional<pem::Block> public_block;
  std::optional<pem::Block> other;
  while (const std::optional<pem::Block> block = pem::take_block(text)) {
    if (block->label != kPrivateLabel && block->label != kPublicLabel) {
      if (!other) other = block;
      continue;
    }
    auto& slot = block->label == kPrivateLabel ? private_block : public_block;
    if (slot) throw KeyFileError("the file holds more than one key; give each its own file");
    slot = block;
  }
  if (private_block) return private_block;
  if (!public_block && other) refuse_label(other->label);
  return public_block;
}

// PEM is ASCII, so UTF-16, as a Windows shell writes it, needs no real decoder.
std::optional<SecretBytes> narrow_utf16(Bytes content) {
  const bool little_endian = as_text(content).starts_with("\xff\xfe");
  if (!little_endian && !as_text(content).starts_with("\xfe\xff")) return std::nullopt;
  SecretBytes text;
  for (size_t at = 2; at + 1 < content.size(); at += 2) {
    const uint8_t low = content[little_endian ? at : at + 1];
    const uint8_t high = content[little_endian ? at + 1 : at];
    text.push_back(high == 0 ? low : '?');
  }
  return text;
}

// A sequence whose first field is an integer or another sequence. Text that begins with the digit
// '0' has the same first byte.
bool looks_like_der(Bytes content) {
  if (content.size() < 3 || content[0] != der::kSequence) return false;
  const size_t first_field = content[1] < 0x80 ? 2 : 2 + (content[1] & 0x7f);
  return first_field < content.size() &&
         (content[first_field] == der::kInteger || content[first_field] == der::kSequence);
}

SecretBytes encode_algorithm(std::string_view oid) {
  return der::encode(der::kSequence, {der::encode_oid(oid)});
}

SecretBytes encode_pkcs8(std::string_view oid, Bytes private_key) {
  constexpr uint8_t kVersion = 0;
  return pem::encode(kPrivateLabel,
                     der::encode(der::kSequence, {der::encode(der::kInteger, {Bytes(&kVersion, 1)}),
                                                  encode_algorithm(oid),
                                                  der::encode(der::kOctetString, {private_key})}));
}

SecretBytes copy_sized(Bytes bytes, size_t size) {
  if (bytes.size() != size) throw KeyFileError(kUnknownForm);
  return {bytes.begin(), bytes.end()};
}

PrivateKeyParts read_tagged_form(der::Reader& reader, size_t secret_key_bytes,
                                 size_t public_key_bytes) {
  PrivateKeyParts parts;
  if (reader.next_is(kSeedTag)) {
    parts.seed = copy_sized(reader.read(kSeedTag), kStoredSeedBytes);
  } else if (reader.next_is(der::kSequence)) {
    der::Reader fields = reader.read_sequence();
    parts.seed = copy_sized(fields.read(der::kOctetString), kStoredSeedBytes);
    parts.secret_key = copy_sized(fields.read(der::kOctetString), secret_key_bytes);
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

std::optional<KeyFile> parse_key_file(Bytes content) {
  if (content.size() > kMaxKeyFileBytes) {
    throw KeyFileError("the file is over the limit of 1 MiB for a key");
  }
  try {
    const std::optional<SecretBytes> narrowed = narrow_utf16(content);
    if (const auto block = find_key_block(as_text(narrowed ? Bytes(*narrowed) : content))) {
      return parse_der(pem::decode(*block));
    }
    if (looks_like_der(content)) return parse_der(content);
    return std::nullopt;
  } catch (const pem::Error& error) {
    throw KeyFileError(std::string("the PEM block is damaged: ") + error.what());
  } catch (const der::Error& error) {
    throw KeyFileError(std::string("not a well-formed PKCS#8 or public key: ") + error.what());
  }
}

PrivateKeyParts split_private_key(Bytes private_key, size_t secret_key_bytes,
                                  size_t public_key_bytes) {
  // By length first: the first byte of a bare key can look like a tag.
  if (private_key.size() == secret_key_bytes)
    return {{}, copy_sized(private_key, secret_key_bytes), {}};
  if (private_key.size() == kStoredSeedBytes)
    return {copy_sized(private_key, kStoredSeedBytes), {}, {}};
  try {
    der::Reader reader(private_key);
    PrivateKeyParts parts = read_tagged_form(reader, secret_key_bytes, public_key_bytes);
    reader.expect_end();
    return parts;
  } catch (const der::Error&) {
    throw KeyFileError(kUnknownForm);
  }
}

SecretBytes format_private_key(std::string_view oid, Bytes secret_key, Bytes public_key) {
  return encode_pkcs8(oid, der::encode(der::kOctetString, {secret_key, public_key}));
}

SecretBytes format_seeded_private_key(std::string_view oid, Bytes seed, Bytes secret_key) {
  const SecretBytes expanded = der::encode(der::kOctetString, {secret_key});
  if (seed.empty()) return encode_pkcs8(oid, expanded);
  return encode_pkcs8(
      oid, der::encode(der::kSequence, {der::encode(der::kOctetString, {seed}), expanded}));
}

SecretBytes format_public_key(std::string_view oid, Bytes public_key) {
  return pem::encode(kPublicLabel, der::encode(der::kSequence, {encode_algorithm(oid),
                                                                der::encode_bits(public_key)}));
}

}  // namespace gpusign
