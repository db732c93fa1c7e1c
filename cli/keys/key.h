#pragma once

#include <array>
#include <string>

#include "gpu/api/batch.h"
#include "gpu/text/encoding.h"

namespace gpusign {

enum class Need : uint8_t { kPublic, kSecret };

// A key that has been read and checked.
struct Key {
  void drop_secrets() {
    secret_key = SecretBytes();
    seed = SecretBytes();
  }

  [[nodiscard]] std::string_view oid() const {
    return prehash_oid.empty() ? algorithm->oids.front() : prehash_oid;
  }

  const Algorithm* algorithm = nullptr;
  std::string prehash_oid;  // Of a key that is only for pre-hash signatures.
  std::vector<uint8_t> public_key;
  SecretBytes secret_key;  // Empty unless it was needed and is there.
  SecretBytes
      seed;  // What `secret_key` came from, if that is known and the seed is a standard one.
  std::vector<uint8_t> tree;  // Only of a stateful key that has just been made.
  bool has_secret = false;    // Whether it is there, needed or not.
  bool encrypted = false;     // Whether its file has it, or is to have it, under a passphrase.
  std::string fingerprint;
  std::string name;  // In the keyring; empty for a key from a file.
  std::string kid;   // In the JWK that it was read from.
  std::string path;  // The file that it was read from.
};

std::array<uint8_t, 32> sha256(Bytes bytes);

// SHA-256 of the raw public key, in lower-case hex. Thread-safe, and quick enough for every record.
std::string fingerprint_of(Bytes public_key);

// 64 hex digits, in either case.
bool is_fingerprint(std::string_view text);

// `pair` is already checked. Its secret half may be empty.
Key make_key(const Algorithm& algorithm, KeyPair pair);

Key key_from_seed(const Algorithm& algorithm, std::span<const uint8_t, kSeedBytes> seed);

// Why a stateful private key can be nowhere but in the keyring that made it.
std::string why_no_copy(const Algorithm& algorithm);

// Why it cannot sign in a job that is only part of a larger one.
std::string why_not_in_parts(const Key& key);

// Why a key with a `prehash_oid` makes no pure signature.
std::string why_prehash_only(const Key& key);

// Why the engine refused this item's key.
std::string describe_bad_key(const Batch& batch, const Item& item);

bool same_key(const Key& a, const Key& b);

// "fingerprint  algorithm  name", with a newline.
std::string summary_line(const Key& key);

// An -a argument. Throws UsageError if there is no such algorithm.
const Algorithm& algorithm_named(std::string_view name);

// Warns once in a run, even a quiet one, if its authors have withdrawn it. Thread-safe.
void warn_if_withdrawn(const Algorithm& algorithm);

// Throws UsageError, with the reason, for a research algorithm that was not `allowed`.
void check_research(const Algorithm& algorithm, bool allowed);

}  // namespace gpusign
