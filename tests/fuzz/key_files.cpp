// Key files: PEM, DER, JWK, the layouts inside them, and the envelope of an encrypted key.
#include <algorithm>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "formats/keys/jwk.h"
#include "formats/keys/key_file.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

// The layouts know a key only by its sizes, and small ones are within a mutation's reach.
constexpr size_t kSecretBytes = 13;
constexpr size_t kPublicBytes = 8;

void check_der(Bytes input, int depth) {
  try {
    for (der::Reader reader(input); !reader.at_end();) {
      const der::Value value = reader.read_any();
      require(std::ranges::equal(der::encode(value.tag, {value.content}), value.whole),
              "a value has one encoding");
      if (value.tag == der::kOid) {
        const std::string dotted = der::Reader(value.whole).read_oid();
        require(std::ranges::equal(der::encode_oid(dotted), value.whole), "so has an OID");
      }
      if (value.tag == der::kSequence && depth > 0) check_der(value.content, depth - 1);
    }
  } catch (const der::Error&) {
    return;
  }
}

void check_gap(std::string_view text) {
  const std::optional<pem::Suspect> suspect = pem::find_suspect(text, false);
  require(!suspect || suspect->offset < text.size(), "a suspect lies in the text");
  require(pem::find_suspect("\r\n" + std::string(text), false).has_value() == suspect.has_value(),
          "a cut after an END line changes nothing");
  const std::string line = "q83vEjRWeJCrze8SNFZ4kKvN7xI0VniQq83vEjRWeJCrze8SNFZ4kKvN7xI0VniQ";
  require(pem::find_suspect(std::string(text) + '\n' + line + '\n', false).has_value(),
          "no text hides the base64 after it");
}

void check_pem(std::string_view text) {
  try {
    while (const std::optional<pem::Block> block = pem::take_block(text)) {
      const SecretBytes content = pem::decode(*block);
      const SecretBytes written = pem::encode("KEY", content);
      std::string_view rest = as_text(written);
      require(pem::decode(pem::take_block(rest).value()) == content, "PEM gives back its content");
    }
  } catch (const pem::Error&) {
    return;
  }
}

// The ciphertext stands in for what it would decrypt to.
SecretBytes check_envelope(const EncryptedKey& key) {
  const KeyDerivation& derivation = key.derivation;
  if (derivation.digest.empty()) {
    require(
        derivation.cost <= kMaxScryptBytes / 128 / derivation.block_size / derivation.parallelism,
        "scrypt's cost is bounded");
  } else {
    require(derivation.cost <= kMaxPbkdf2Iterations, "PBKDF2's cost is bounded");
    EncryptedKey salted = key;
    if (derivation.salt.empty()) salted.derivation.salt = {0};
    const EncryptedKey again = parse_encrypted_key(encode_encrypted_key(salted));
    require(again.derivation == salted.derivation && again.cipher == key.cipher &&
                again.iv == key.iv && again.ciphertext == key.ciphertext,
            "an envelope is read as it was written");
  }
  der::Reader padded(key.ciphertext);
  const Bytes plain = padded.read_any().whole;
  return {plain.begin(), plain.end()};
}

void check_public_key(const std::string& oid, const std::vector<uint8_t>& key) {
  const KeyFile again = parse_key_file(format_public_key(oid, key)).value();
  require(again.oid == oid && again.public_key == key, "a public key is read as it was written");
  require(unwrap_public_key(key, kPublicBytes).size() <= key.size(), "unwrapping adds nothing");
  if (jose_name(oid).empty() || key.empty()) return;
  const KeyFile jwk = parse_key_file(format_jwk(oid, key, {})).value();
  require(jwk.oid == oid && jwk.public_key == key, "so is a JWK");
}

void check_private_key(Bytes key) {
  const PrivateKeyParts parts = split_private_key(key, kSecretBytes, kPublicBytes);
  require(parts.seed.size() == 32 || parts.secret_key.size() == kSecretBytes, "a key is whole");
  require(parts.secret_key.empty() || parts.secret_key.size() == kSecretBytes, "or is absent");
}

}  // namespace

void key_files(std::string_view input) {
  const Bytes bytes = as_bytes(input);
  check_der(bytes, 4);
  check_gap(input);
  check_pem(input);
  try {
    const std::optional<KeyFileSet> set = parse_key_set(bytes);
    require(!set || !set->keys.empty(), "a set has a key");
    const std::optional<KeyFile> file = parse_key_file(bytes, check_envelope);
    if (!file) return;
    require(file->public_key || file->private_key, "a key file has a key");
    if (file->public_key) check_public_key(file->oid, *file->public_key);
    if (file->private_key) check_private_key(*file->private_key);
  } catch (const KeyFileError&) {
    return;
  }
}

}  // namespace gpusign::fuzz
