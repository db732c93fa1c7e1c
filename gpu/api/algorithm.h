// The algorithms that the engine knows, and the work on single keys.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gpu/base/secret.h"

namespace gpusign {

struct Scheme;

// For rules that a standard, or the habits of a scheme's users, lay down outside the scheme itself.
enum class SchemeFamily : uint8_t { kFalcon, kMlDsa, kDilithium, kSlhDsa, kXmss, kMitaka, kHawk };

// What only some algorithms offer.
struct Features {
  bool deterministic = false;  // It is safe to sign with no randomness.
  bool context = false;        // It takes a context, and Framing::kPrehashed.
  bool external_mu = false;    // It takes Framing::kMu.
  bool standard_seed = false;  // Its specification, not gpusign, says what key a seed gives.
};

// A name that users choose. Algorithms of one scheme share their keys and their verifier, and
// differ only in the form of signature that they write.
struct Algorithm {
  // See gpu/api/stateful.h.
  [[nodiscard]] bool stateful() const { return tree_height != 0; }
  [[nodiscard]] uint32_t leaves() const { return uint32_t{1} << tree_height; }

  std::string_view name;
  SchemeFamily family;
  const Scheme* scheme;
  uint8_t form;  // Its meaning is the scheme's own.
  size_t public_key_bytes;
  size_t secret_key_bytes;
  size_t signature_bytes;  // at most
  int nist_category;       // 0 if it falls short of the first.
  std::string_view status;
  bool research;  // A key is made or imported only on request; `status` says why.
  Features features;
  std::vector<std::string_view> oids;  // The first is written; all are read.
  int tree_height = 0;
  bool withdrawn = false;  // Any use of it warns.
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

// A seed gives the same key in every release. For a stateful algorithm that is a throw-away key,
// which is quick to make, and fit only for tests and measurement.
KeyPair generate_key_pair(const Algorithm& algorithm, std::span<const uint8_t, kSeedBytes> seed);

// Nothing if the secret key is malformed or unsafe to sign with.
std::optional<std::vector<uint8_t>> derive_public_key(const Algorithm& algorithm,
                                                      std::span<const uint8_t> secret_key);

// By its length and any header alone.
bool has_signature_form(const Algorithm& algorithm, std::span<const uint8_t> signature);

bool is_public_key(const Algorithm& algorithm, std::span<const uint8_t> public_key);

}  // namespace gpusign
