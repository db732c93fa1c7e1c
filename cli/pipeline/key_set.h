// The keys that a job may use: those given with -k, or else the keyring's.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "cli/stateful/leaf_supply.h"

namespace gpusign {

struct KnownKey {
  Key key;
  uint64_t cache_id;
  LeafSupply* leaves = nullptr;  // For signing with a stateful key.
};

struct KeyLookup {
  enum Result : uint8_t {
    kFound,
    kNotGiven,  // There is a -k, and this fingerprint or keyring name is some other key.
    kUnknown,
    kUnusable,
  };
  Result result = kUnknown;
  const KnownKey* known = nullptr;  // If found, and for a keyring name that was not given.
  std::string problem;              // Why it is unusable.
};

class KeySet {
 public:
  // Throws UsageError if one of `arguments` cannot be used.
  KeySet(const std::string& keyring, const std::vector<std::string>& arguments, Need need);

  // The -k keys, each once.
  [[nodiscard]] std::span<const KnownKey* const> given() const { return given_; }
  // The files that they were read from, and the passphrase's.
  [[nodiscard]] std::span<const std::string> given_files() const { return given_files_; }

  // By name or fingerprint. Any thread may call it, but it may lock and read files: see KeyMemo.
  KeyLookup find(std::string_view text);

 private:
  const KnownKey* keep(Key key);
  KeyLookup find_in_keyring(const std::string& text, Need need);

  Need need_;
  std::vector<const KnownKey*> given_;
  std::vector<std::string> given_files_;
  std::map<std::string, const KnownKey*> given_by_text_;
  const Keyring keyring_;

  std::mutex mutex_;  // Guards what follows, which grows no larger than the keyring.
  std::deque<KnownKey> keys_;
  std::map<std::string, LeafSupply> supplies_;  // by fingerprint
  std::unordered_map<std::string, KeyLookup> from_keyring_;
};

// One worker's recent answers from a KeySet.
class KeyMemo {
 public:
  explicit KeyMemo(KeySet& keys) : keys_(keys) {}

  // Valid until the next call.
  const KeyLookup& find(std::string_view text);

 private:
  KeySet& keys_;
  std::unordered_map<std::string, KeyLookup> answers_;
  std::string last_text_;
  const KeyLookup* last_answer_ = nullptr;
};

// Fingerprints of public keys, where a run of records often has the same one.
class FingerprintMemo {
 public:
  // Valid until the next call.
  const std::string& of(Bytes public_key);

 private:
  std::string public_key_;
  std::string fingerprint_;
};

// Whether `text` is `fingerprint` in either letter case.
bool spells_fingerprint(std::string_view text, std::string_view fingerprint);

}  // namespace gpusign
