// What the algorithm identifiers of signatures and keys mean, and which of them are accepted.
#pragma once

#include "cli/job/outcome.h"
#include "cli/keys/prehash.h"
#include "formats/x509/x509.h"
#include "gpu/api/classical.h"

namespace gpusign::certs {

enum class Family : uint8_t { kUnknown, kPostQuantum, kRsa, kRsaPss, kEcdsa, kEd25519, kEd448 };

struct SignatureMethod {
  [[nodiscard]] bool is_post_quantum() const { return family == Family::kPostQuantum; }

  Family family = Family::kUnknown;
  Failure refusal;  // Set exactly if the family is unknown.

  const Algorithm* algorithm = nullptr;  // For a post-quantum one,
  const Prehash* prehash = nullptr;      // and so is this.
  ClassicalMethod classical;             // For the other families.
};

// Some algorithms can be checked, but are not fit to carry trust: those need `signature_only`.
SignatureMethod method_of(const x509::AlgorithmId& id, bool signature_only);

struct KeyType {
  [[nodiscard]] bool fits(const SignatureMethod& method) const;

  Family family = Family::kUnknown;
  const Algorithm* algorithm = nullptr;
  bool prehash_only = false;
  bool unknown_set = false;  // It is XMSS, with parameters that we lack.
};

KeyType key_type_of(const x509::AlgorithmId& id, Bytes key);

inline bool has_post_quantum_key(const x509::Certificate& certificate) {
  return key_type_of(certificate.key_algorithm, certificate.key).family == Family::kPostQuantum;
}

}  // namespace gpusign::certs
