#include "formats/keys/key_file.h"

#include <utility>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "formats/keys/content_info.h"
#include "formats/keys/jwk.h"
#include "formats/text/unicode.h"

namespace gpusign {
namespace {

constexpr std::string_view kPrivateLabel = "PRIVATE KEY";
constexpr std::string_view kEncryptedLabel = "ENCRYPTED PRIVATE KEY";
constexpr std::string_view kPublicLabel = "PUBLIC KEY";
constexpr uint8_t kAttributesTag = 0xa0;
constexpr uint8_t kPublicKeyTag = 0x81;

constexpr const char* kCertificate =
    "this is a certificate, not a key; extract its key with 'openssl x509 -pubkey -noout'";
constexpr const char* kPkcs12 =
    "this is a PKCS#12 store; extract its key with 'openssl pkcs12 -nocerts -in FILE -out KEY'";
constexpr const char* kSeveralKeys = "the file holds more than one key; give each its own file";

// The OID of an AlgorithmIdentifier. Its parameters are passed over: our algorithms have none, and
// for the others the OID alone makes the better error.
std::string read_algorithm(der::Reader& fields) {
  der::Reader identifier = fields.read_sequence();
  if (!identifier.next_is(der::kOid)) throw KeyFileError(kCertificate);
  return identifier.read_oid();
}

// The bytes of a BIT STRING, with leading zero bits put back. Some encoders treat the public key
// beside a private one as a number, and drop them.
std::vector<uint8_t> whole_bytes(Bytes bit_string) {
  if (bit_string.empty() || bit_string.front() > 7) throw der::Error("a bit string is malformed");
  const int unused = bit_string.front();
  std::vector<uint8_t> bytes;
  unsigned previous = 0;
  for (const uint8_t byte : bit_string.subspan(1)) {
    bytes.push_back(static_cast<uint8_t>((previous << 8 | byte) >> unused));
    previous = byte;
  }
  if (previous % (1U << unused) != 0) throw der::Error("a bit string is malformed");
  return bytes;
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
  if (const auto bits = fields.read_optional(kPublicKeyTag)) file.public_key = whole_bytes(*bits);
  return file;
}

KeyFile read_public_fields(der::Reader& fields) {
  KeyFile file;
  file.oid = read_algorithm(fields);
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
  if (label.ends_with("CERTIFICATE")) throw KeyFileError(kCertificate);
  if (label == "PKCS12") throw KeyFileError(kPkcs12);
  throw KeyFileError("its PEM label is '" + std::string(label) +
                     "', not 'PRIVATE KEY' or 'PUBLIC KEY'");
}

// The DER of a file's keys.
struct FoundKeys {
  std::optional<SecretBytes> private_key;
  std::optional<SecretBytes> public_key;
  bool encrypted = false;
  std::optional<KeyFileSet> set;  // In place of the rest.
};

std::optional<pem::Block> take_next_block(std::string_view& text) {
  const std::string_view gap = text.substr(0, text.find(pem::kBegin));
  if (const auto suspect = pem::find_suspect(gap, gap.size() == text.size())) {
    throw KeyFileError("beside its PEM blocks it holds " + std::string(suspect->what));
  }
  return pem::take_block(text);
}

FoundKeys find_pem_keys(std::string_view text) {
  std::optional<pem::Block> private_block;
  std::vector<pem::Block> public_blocks;
  std::optional<pem::Block> other;
  if (text.find(pem::kBegin) == std::string_view::npos) return {};
  if (text.ends_with('\0')) text.remove_suffix(1);  // It was saved as a C string.
  while (const std::optional<pem::Block> block = take_next_block(text)) {
    const bool is_private = block->label == kPrivateLabel || block->label == kEncryptedLabel;
    if (!is_private && block->label != kPublicLabel) {
      if (!other) other = block;
      continue;
    }
    if (!is_private) {
      public_blocks.push_back(*block);
    } else if (std::exchange(private_block, block)) {
      throw KeyFileError(kSeveralKeys);
    }
  }
  if (!private_block && public_blocks.empty() && other) refuse_label(other->label);

  FoundKeys found;
  if (public_blocks.size() > 1) {
    if (private_block) throw KeyFileError(kSeveralKeys);
    std::vector<KeyFile>& keys = found.set.emplace().keys;
    for (const pem::Block& block : public_blocks) keys.push_back(parse_der(pem::decode(block)));
    return found;
  }
  if (private_block) found.private_key = pem::decode(*private_block);
  found.encrypted = private_block && private_block->label == kEncryptedLabel;
  if (!public_blocks.empty() && (!private_block || found.encrypted)) {
    found.public_key = pem::decode(public_blocks.front());
  }
  return found;
}

FoundKeys find_text_keys(std::string_view text) {
  FoundKeys found = find_pem_keys(text);
  if (!found.set) found.set = parse_jwks(text);
  return found;
}

// UTF-16 after its byte-order mark, as a Windows shell writes it, in UTF-8.
SecretBytes from_utf16(std::string_view content) {
  std::string_view units = content.substr(kUtf16BigMark.size());
  SecretBytes text(2 * units.size());
  char* const out = reinterpret_cast<char*>(text.data());
  text.resize(utf16_to_utf8(units, content.starts_with(kUtf16BigMark), out) - out);
  return text;
}

// Whether this begins as a SEQUENCE whose first field is an INTEGER or a SEQUENCE. The tag alone is
// not enough: it is also the digit '0'.
bool looks_like_der(Bytes content) {
  if (content.size() < 3 || content[0] != der::kSequence) return false;
  const size_t first_field = content[1] < 0x80 ? 2 : 2 + (content[1] & 0x7f);
  return first_field < content.size() &&
         (content[first_field] == der::kInteger || content[first_field] == der::kSequence);
}

FoundKeys find_keys(Bytes content) {
  if (starts_as_pkcs12(content)) throw KeyFileError(kPkcs12);
  if (content.size() > kMaxKeyFileBytes) {
    throw KeyFileError("the file is over the limit of 1 MiB for a key");
  }
  const std::string_view text = as_text(content);
  FoundKeys found = find_text_keys(has_utf16_mark(text) ? as_text(from_utf16(text)) : text);
  if (found.set || found.private_key || found.public_key || !looks_like_der(content)) return found;

  // EncryptedPrivateKeyInfo differs from a public key only in the tag of its second field.
  der::Reader fields = der::Reader(content).read_sequence();
  const bool has_version = !fields.read_optional(der::kSequence);
  found.encrypted = !has_version && fields.next_is(der::kOctetString);
  (has_version || found.encrypted ? found.private_key : found.public_key)
      .emplace(content.begin(), content.end());
  return found;
}

template <class Step>
auto explaining_errors(const Step& step) {
  try {
    return step();
  } catch (const pem::Error& error) {
    throw KeyFileError(std::string("the PEM block is damaged: ") + error.what());
  } catch (const der::Error& error) {
    throw KeyFileError(std::string("not a well-formed PKCS#8 or public key: ") + error.what());
  }
}

SecretBytes encode_algorithm(std::string_view oid) {
  return der::encode(der::kSequence, {der::encode_oid(oid)});
}

SecretBytes encode_pkcs8(std::string_view oid, Bytes private_key) {
  constexpr uint8_t kVersion = 0;
  return der::encode(der::kSequence,
                     {der::encode(der::kInteger, {Bytes(&kVersion, 1)}), encode_algorithm(oid),
                      der::encode(der::kOctetString, {private_key})});
}

}  // namespace

std::optional<KeyFile> parse_key_file(Bytes content, const Decryptor& decrypt) {
  return explaining_errors([&]() -> std::optional<KeyFile> {
    const FoundKeys found = find_keys(content);
    if (found.set && found.set->keys.size() > 1) throw KeyFileError(kSeveralKeys);
    if (found.set) return found.set->keys.front();
    if (found.private_key) {
      if (!found.encrypted) return parse_der(*found.private_key);
      if (decrypt) return parse_der(decrypt(parse_encrypted_key(*found.private_key)));
      if (!found.public_key) throw KeyFileError("the key is encrypted");
    }
    if (found.public_key) return parse_der(*found.public_key);
    return std::nullopt;
  });
}

std::optional<KeyFileSet> parse_key_set(Bytes content) {
  return explaining_errors([&] { return find_keys(content).set; });
}

KeyKinds survey_key_file(Bytes content) {
  const FoundKeys found = explaining_errors([&] { return find_keys(content); });
  return {found.encrypted, found.public_key.has_value()};
}

SecretBytes encode_private_key(std::string_view oid, Bytes secret_key, Bytes public_key) {
  return encode_pkcs8(oid, der::encode(der::kOctetString, {secret_key, public_key}));
}

SecretBytes encode_bare_private_key(std::string_view oid, Bytes secret_key) {
  return encode_pkcs8(oid, secret_key);
}

SecretBytes encode_seeded_private_key(std::string_view oid, Bytes seed, Bytes secret_key) {
  const SecretBytes expanded = der::encode(der::kOctetString, {secret_key});
  if (seed.empty()) return encode_pkcs8(oid, expanded);
  return encode_pkcs8(
      oid, der::encode(der::kSequence, {der::encode(der::kOctetString, {seed}), expanded}));
}

SecretBytes format_private_key(Bytes pkcs8) { return pem::encode(kPrivateLabel, pkcs8); }

SecretBytes format_private_key(const EncryptedKey& key) {
  return pem::encode(kEncryptedLabel, encode_encrypted_key(key));
}

SecretBytes format_public_key(std::string_view oid, Bytes public_key) {
  return pem::encode(kPublicLabel, der::encode(der::kSequence, {encode_algorithm(oid),
                                                                der::encode_bits(public_key)}));
}

}  // namespace gpusign
