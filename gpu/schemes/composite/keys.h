// The keys of composite ML-DSA.
#pragma once

#include "gpu/schemes/composite/composite.h"

namespace gpusign::composite {

// A private key with this ML-DSA seed. The classical half comes from libcrypto's own randomness.
SecretBytes generate_secret_key(const Composite& set, std::span<const uint8_t, kSeedBytes> seed);

// Both halves of a private key, ready to sign.
struct SigningKey {
  // Nothing if it is malformed.
  static std::optional<SigningKey> load(const Algorithm& algorithm, Bytes secret_key);

  KeyPair ml_dsa;
  classical::PrivateKey classical;
  std::vector<uint8_t> public_key;  // The composite's.
};

// Whether a public key has the set's length, and for RSA its size of modulus and the exponent
// 65537, the only one that the draft requires. What else can be wrong, each half's verifier finds.
bool has_public_key_form(const Algorithm& algorithm, Bytes public_key);

// The classical half of a key that has that form. Nothing if it is malformed.
std::optional<ClassicalKey> load_classical_half(const Composite& set, Bytes public_key);

}  // namespace gpusign::composite
