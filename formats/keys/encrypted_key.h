// EncryptedPrivateKeyInfo (RFC 5958) under PBES2 (RFC 8018), with PBKDF2 or scrypt (RFC 7914). Only
// the syntax and its limits are here.
#pragma once

#include <string_view>
#include <vector>

#include "gpu/base/secret.h"
#include "gpu/text/encoding.h"

namespace gpusign {

// Limits on the cost of trying a passphrase, which the file chooses. They keep it to seconds.
inline constexpr uint64_t kMaxPbkdf2Iterations = 10'000'000;
inline constexpr uint64_t kMaxScryptBytes = uint64_t{1} << 30;  // 128 N r p

// The parameters of PBKDF2 or scrypt. Digests and ciphers go by libcrypto's names.
struct KeyDerivation {
  std::vector<uint8_t> salt;
  std::string_view digest;  // Of PBKDF2's HMAC. Empty for scrypt.
  uint64_t cost = 0;        // PBKDF2's iterations, or scrypt's N.
  uint64_t block_size = 0;  // scrypt's r and p
  uint64_t parallelism = 0;
  size_t key_bytes = 0;

  friend bool operator==(const KeyDerivation&, const KeyDerivation&) = default;
};

struct EncryptedKey {
  KeyDerivation derivation;
  std::string_view cipher;  // In CBC mode, with PKCS#7 padding.
  std::vector<uint8_t> iv;
  std::vector<uint8_t> ciphertext;
};

// Throws KeyFileError for an unknown scheme or one past the limits, and der::Error for bad syntax.
EncryptedKey parse_encrypted_key(Bytes der);

// The DER of a key that uses PBKDF2. It has a salt, and counts and lengths that would parse.
SecretBytes encode_encrypted_key(EncryptedKey key);

}  // namespace gpusign
