// The public key of a certificate that may have signed others.
#pragma once

#include <mutex>

#include "cli/certs/signature_method.h"

namespace gpusign::certs {

inline const Failure* bad_signature() {
  static const Failure problem{Reason::kBadSignature,
                               "has a signature that its issuer's key does not verify"};
  return &problem;
}

inline const Failure* bad_key() {
  static const Failure problem{Reason::kBadKey, "has an issuer whose public key is malformed"};
  return &problem;
}

class IssuerKey {
 public:
  // The certificate outlives the key. The keys of a run are numbered from 1, without gaps.
  IssuerKey(const x509::Certificate& certificate, uint32_t id);

  [[nodiscard]] uint32_t id() const { return id_; }
  [[nodiscard]] const KeyType& type() const { return type_; }
  [[nodiscard]] Bytes raw() const { return certificate_.key; }

  // The classical key as the engine takes it, or null if this signature is for libcrypto alone.
  // The method fits the key. Thread-safe.
  [[nodiscard]] const EngineKey* for_engine(const x509::Signed& object) const;

  // RSA, ECDSA and EdDSA, by libcrypto. The method fits the key. Null if it verifies. Thread-safe.
  // Throws if libcrypto itself fails.
  const Failure* verify_classical(const x509::Signed& object, const SignatureMethod& method) const;

 private:
  void load() const;

  const x509::Certificate& certificate_;
  uint32_t id_;
  KeyType type_;

  // Loading is slow, and most roots of a large bundle are never needed.
  mutable std::once_flag loaded_;
  mutable std::optional<ClassicalKey> key_;
  mutable std::optional<EngineKey> engine_key_;
  mutable const Failure* unusable_ = nullptr;
};

}  // namespace gpusign::certs
