// Key files: PKCS#8 (RFC 5958) and SubjectPublicKeyInfo (RFC 5280), in PEM or DER, and JWKs.
// Algorithms are known here only by OID and key sizes.
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "formats/keys/encrypted_key.h"
#include "gpu/base/secret.h"
#include "gpu/text/encoding.h"

namespace gpusign {

inline constexpr size_t kMaxKeyFileBytes = size_t{1} << 20;

// A key file that cannot be used. The message reads well after "FILE: ", and never quotes a key.
class KeyFileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct KeyFile {
  std::string oid;
  // The content of PKCS#8's privateKey, whose form is the algorithm's own. None for a public key.
  std::optional<SecretBytes> private_key;
  // Always there for a public key; PKCS#8 version 2 may have one too.
  std::optional<std::vector<uint8_t>> public_key;
  std::string kid;  // A JWK's own name for it.
};

struct KeyFileSet {
  std::vector<KeyFile> keys;
  size_t left_out = 0;  // A JWK Set's keys of other kinds.
};

// A function that decrypts a key to the DER of its PKCS#8, or throws KeyFileError.
using Decryptor = std::function<SecretBytes(const EncryptedKey&)>;

// The key in `content`; nothing if that is not PEM, DER or a JWK. Of a private and a public key in
// one PEM file, the private one is taken, unless it is encrypted and there is no `decrypt`. Two of
// a kind are refused.
std::optional<KeyFile> parse_key_file(Bytes content, const Decryptor& decrypt = nullptr);

// The keys of a JWK or a JWK Set, or of PEM with several public keys and no private one. Nothing
// for any other file. It throws as parse_key_file does.
std::optional<KeyFileSet> parse_key_set(Bytes content);

struct KeyKinds {
  bool encrypted_private_key = false;
  bool public_key = false;
};

// What the file has, by PEM labels or DER tags alone. It throws as parse_key_file does.
KeyKinds survey_key_file(Bytes content);

// The parts of a private key, each empty if its form has none. A seed or a secret key is there.
struct PrivateKeyParts {
  SecretBytes seed;
  SecretBytes secret_key;
  SecretBytes public_key;
};

// Reads privateKey in the three forms of RFC 9881: [0] seed, OCTET STRING (sk), and a SEQUENCE of
// both. Also in those that have been in use without a standard: OCTET STRING (sk ‖ pk), a bare
// sk or seed, and Bouncy Castle's SEQUENCE of the fields of a Falcon or Dilithium key.
PrivateKeyParts split_private_key(Bytes private_key, size_t secret_key_bytes,
                                  size_t public_key_bytes);

// The raw key, from early encoders' SEQUENCE { h } or SEQUENCE { ρ, t1 } too. Anything else is
// returned as it is.
SecretBytes unwrap_public_key(Bytes public_key, size_t public_key_bytes);

// PKCS#8 in DER, with privateKey as OCTET STRING (sk ‖ pk), as oqs-provider writes it.
SecretBytes encode_private_key(std::string_view oid, Bytes secret_key, Bytes public_key);
// PKCS#8 with the key's own bytes and no tag, as RFC 9909 has them.
SecretBytes encode_bare_private_key(std::string_view oid, Bytes secret_key);
// PKCS#8 with RFC 9881's `both`, or its `expandedKey` if the seed is empty.
SecretBytes encode_seeded_private_key(std::string_view oid, Bytes seed, Bytes secret_key);

// The PEM text of a key.
SecretBytes format_private_key(Bytes pkcs8);
SecretBytes format_private_key(const EncryptedKey& key);
SecretBytes format_public_key(std::string_view oid, Bytes public_key);

}  // namespace gpusign
