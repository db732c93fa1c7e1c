// The algorithms that the engine knows, and the work on single keys.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gpu/secret.h"

namespace gpusign {

struct Scheme;

// A name that users choose. Algorithms of one scheme share their keys and their verifier, and
// differ only in the form of signature that they write.
struct Algorithm {
  std::string_view name;
  const Scheme* scheme;
  uint8_t form;  // Its meaning is the scheme's own.
  size_t public_key_bytes;
  size_t secret_key_bytes;
  size_t signature_bytes;  // at most
  int nist_category;
  std::string_view status;
  std::vector<std::string_view> oids;  // The first is written; all are read.
};

std::span<const Algorithm> algorithms();

// Ignores letter case, '-' and '_'. Null if there is none.
const Algorithm* find_algorithm(std::string_view name);
const Algorithm* find_algorithm_by_oid(std::string_view oid);

inline constexpr size_t kSeedBytes = 32;

struct KeyPair {
  std::vector<uint8_t> public_key;
  SecretBytes secret_key;
};

// A seed gives the same key in every release.
KeyPair generate_key_pair(const Algorithm& algorithm, std::span<const uint8_t, kSeedBytes> seed);

// Nothing if the secret key is malformed or unsafe to sign with.
std::optional<std::vector<uint8_t>> derive_public_key(const Algorithm& algorithm,
                                                      std::span<const uint8_t> secret_key);

bool is_public_key(const Algorithm& algorithm, std::span<const uint8_t> public_key);

}  // namespace gpusign
