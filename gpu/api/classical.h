// Classical signatures, for certificates and for the second half of a composite. libcrypto checks
// any of them. An engine takes the common ones too, so that a card can check those in bulk.
#pragma once

#include <memory>

#include "gpu/api/algorithm.h"
#include "gpu/text/encoding.h"

struct evp_pkey_st;

namespace gpusign {

enum class Sha2Kind : uint8_t { kSha224, kSha256, kSha384, kSha512 };

constexpr int digest_bytes(Sha2Kind hash) {
  return hash == Sha2Kind::kSha224 ? 28 : 16 + 16 * static_cast<int>(hash);
}

// How a classical signature is made. An item of an EngineKey must have these bytes as its context,
// and a kind that suits the key.
struct ClassicalMethod {
  enum Kind : uint16_t { kEcdsa, kEd25519, kEd448, kRsaPkcs1, kRsaPss };

  [[nodiscard]] Bytes as_context() const {
    return {reinterpret_cast<const uint8_t*>(this), sizeof *this};
  }

  Kind kind = kEcdsa;
  Sha2Kind hash{};          // EdDSA has none.
  Sha2Kind mask_hash{};     // MGF1's, for RSA-PSS,
  uint16_t salt_bytes = 0;  // and so is this.
};

// A public key in the form that an engine takes: ECDSA on P-256 or P-384, or RSA of 2048 to 4096
// bits with an exponent of 2^k + 1 up to 65537.
struct EngineKey {
  // An RSA signature must be as long as the modulus. libcrypto allows a shorter one for PSS.
  [[nodiscard]] bool takes(Bytes signature) const {
    return modulus_bytes == 0 || signature.size() == modulus_bytes;
  }

  const Algorithm* algorithm;  // It only verifies, and is none of algorithms().
  std::vector<uint8_t> encoded;
  size_t modulus_bytes;  // 0 for ECDSA.
};

// A public key in libcrypto. It is thread-safe.
class ClassicalKey {
 public:
  // kRefused means that libcrypto will not use this key with this method.
  enum class Answer : uint8_t { kValid, kInvalid, kRefused };

  explicit ClassicalKey(evp_pkey_st* owned);
  // From a SubjectPublicKeyInfo. Nothing if libcrypto does not take it.
  static std::optional<ClassicalKey> from_key_info(Bytes key_info);

  [[nodiscard]] int bits() const;
  [[nodiscard]] std::string curve() const;  // libcrypto's name. Empty for RSA and EdDSA.
  // The uncompressed point, the DER of the RSAPublicKey, or EdDSA's own bytes. Empty if it has
  // none.
  [[nodiscard]] std::vector<uint8_t> raw() const;
  // Nothing if only libcrypto can use it. Any limits that an RSA-PSS key sets are left behind.
  [[nodiscard]] std::optional<EngineKey> for_engine() const;

  // Both throw if libcrypto itself fails. The second takes the message's hash.
  [[nodiscard]] Answer verify(const ClassicalMethod& method, Bytes message, Bytes signature) const;
  [[nodiscard]] Answer verify_digest(const ClassicalMethod& method, Bytes digest,
                                     Bytes signature) const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
};

// Follows a failure in libcrypto, which is the input's only if libcrypto had the memory and the
// algorithms for `method`. Leaves this thread's error queue empty.
void throw_if_libcrypto_failed(const ClassicalMethod& method);

}  // namespace gpusign
