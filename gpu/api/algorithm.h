// The algorithms that the engine knows, and the work on single keys.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gpu/api/facts.h"
#include "gpu/base/secret.h"

namespace gpusign {

struct Composite;
struct Scheme;

enum class Operation : uint8_t { kSign, kVerify };

// The ways of signing that only some algorithms offer.
struct Features {
  bool operator==(const Features&) const = default;

  bool deterministic = false;  // It is safe to sign with no randomness.
  bool context = false;        // It takes a context.
  bool prehash = false;        // It takes Framing::kPrehashed.
  bool external_mu = false;    // It takes Framing::kMu.
  bool standard_seed = false;  // Its specification, not gpusign, says what key a seed gives.
};

// One parameter set of a scheme, under the name that users choose it by. Algorithms with the same
// `scheme` share their keys and their verifier, and differ only in the form of their signatures.
struct Algorithm {
  // Whether each signature uses up a leaf of the key's tree: see gpu/api/stateful.h.
  [[nodiscard]] bool stateful() const { return tree_height != 0; }
  [[nodiscard]] uint32_t leaves() const { return uint32_t{1} << tree_height; }

  [[nodiscard]] bool fits_secret_key(size_t size) const {
    return size <= secret_key_bytes && size + key_forms.secret_slack_bytes >= secret_key_bytes;
  }

  // The rough time of one operation on one core. It serves only to size work.
  [[nodiscard]] double cpu_seconds(Operation operation) const;
  // Whether the host spends milliseconds on a secret key before any back end can sign with it.
  [[nodiscard]] bool has_slow_secret_keys() const;

  std::string_view name;
  std::string_view scheme_name;  // As its specification spells it, for messages.
  const Scheme* scheme;
  uint8_t form;  // The form of signature, as the scheme numbers them.
  size_t public_key_bytes;
  size_t secret_key_bytes;  // at most
  size_t signature_bytes;   // at most
  int nist_category;        // NIST's security category, or 0 if it falls short of category 1.
  std::string_view status;
  bool research;  // A key is made or imported only on request; `status` says why.
  Features features;
  std::vector<std::string_view> oids;  // The first is written; all are read.
  KnownAnswer known_answer;
  KeyForms key_forms{};
  PrehashVariant prehash{};
  Confusions confusions{};
  int tree_height = 0;
  bool withdrawn = false;                // Any use of it warns.
  const Composite* composite = nullptr;  // Null unless it joins ML-DSA and a classical algorithm.
};

std::span<const Algorithm> algorithms();

// Ignores letter case, '-' and '_'. Null if there is none.
const Algorithm* find_algorithm(std::string_view name);

// What the OID of a key or a signature stands for.
struct OidMeaning {
  const Algorithm* algorithm = nullptr;  // Null if it is none of ours.
  const Prehash* prehash = nullptr;      // Null for the pure form.
};
OidMeaning meaning_of_oid(std::string_view oid);

// The name for an OID that is none of ours, such as "RSA". Empty if it is unknown.
std::string_view name_foreign_oid(std::string_view oid);

inline constexpr size_t kSeedBytes = 32;

struct KeyPair {
  std::vector<uint8_t> public_key;
  SecretBytes secret_key;
};

// The key pair of a seed, which is the same in every release. For a stateful algorithm it is a
// throw-away key, which is quick to make, and fit only for tests and measurement. The classical
// half of a composite is random, whatever the seed.
KeyPair generate_key_pair(const Algorithm& algorithm, std::span<const uint8_t, kSeedBytes> seed);

// The seed of one key in a numbered series: SHAKE256(seed ‖ number as 8 little-endian bytes).
// Users make their keys again from it, so it must never change.
void derive_numbered_seed(std::span<const uint8_t> seed, uint64_t number,
                          std::span<uint8_t, kSeedBytes> out);

// The public key of a secret one. Nothing if that is malformed or unsafe to sign with.
std::optional<std::vector<uint8_t>> derive_public_key(const Algorithm& algorithm,
                                                      std::span<const uint8_t> secret_key);

// Whether these bytes have the length of one of the algorithm's signatures, and its header if any.
bool has_signature_form(const Algorithm& algorithm, std::span<const uint8_t> signature);

bool is_public_key(const Algorithm& algorithm, std::span<const uint8_t> public_key);

}  // namespace gpusign
