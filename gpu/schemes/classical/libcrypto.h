// What the engine asks of libcrypto beyond gpu/api/classical.h: keys in their raw forms, and all
// work with a classical private key.
#pragma once

#include "gpu/api/classical.h"

namespace gpusign::classical {

// A kind of key, as libcrypto names it.
struct KeyKind {
  const char* type;
  ClassicalMethod::Kind signs_by;
  const char* curve = nullptr;  // Of ECDSA.
  size_t bits = 0;              // Of an RSA key that is made.
};

// The key whose raw() is these bytes, but for zeros after an RSA key. Nothing if there is none.
// Loading costs as much as verifying, so each thread remembers up to 2048.
std::optional<ClassicalKey> load_public_key(const KeyKind& kind, Bytes raw);

// Its raw form is an RSAPrivateKey, an ECPrivateKey with no public key, or EdDSA's own bytes.
// It is thread-safe, and throws if libcrypto itself fails.
class PrivateKey {
 public:
  static PrivateKey generate(const KeyKind& kind, const ClassicalMethod& method);
  // Nothing unless the bytes are one key of this kind, whose public half verifies what it signs.
  static std::optional<PrivateKey> load(const KeyKind& kind, const ClassicalMethod& method,
                                        Bytes raw);

  [[nodiscard]] SecretBytes raw() const;
  [[nodiscard]] const ClassicalKey& public_half() const { return public_half_; }

  // A signature that has been verified. Empty if that failed: a faulty one can reveal the key.
  [[nodiscard]] SecretBytes sign(Bytes message) const;

 private:
  PrivateKey(evp_pkey_st* owned, const ClassicalMethod& method);

  evp_pkey_st* key_;  // The next member owns it.
  ClassicalKey public_half_;
  ClassicalMethod method_;
};

}  // namespace gpusign::classical
