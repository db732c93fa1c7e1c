// Composite ML-DSA (draft-ietf-lamps-pq-composite-sigs-19): an ML-DSA signature and a classical
// one, both of one message representative. It has no kernels: gpu/runtime/composite_engine.h
// gives each half to its own scheme.
#pragma once

#include "gpu/schemes/classical/libcrypto.h"

namespace gpusign {

// One of the draft's sets. Keys and signatures are the ML-DSA half and then the classical one, and
// the ML-DSA half of a private key is its seed.
struct Composite {
  enum class Hash : uint8_t { kSha256, kSha512, kShake256 };

  [[nodiscard]] const Algorithm& ml_dsa() const { return algorithms()[ml_dsa_index]; }
  [[nodiscard]] size_t hash_bytes() const { return hash == Hash::kSha256 ? 32 : 64; }

  std::string_view label;  // It is in the representative, and is the ML-DSA half's context.
  Hash hash;               // PH, the message's pre-hash.
  size_t ml_dsa_index;
  const classical::KeyKind* classical;
  ClassicalMethod method;
};

namespace composite {

// The list must have the ML-DSA sets already.
void add_algorithms(std::vector<Algorithm>& list);

}  // namespace composite
}  // namespace gpusign
