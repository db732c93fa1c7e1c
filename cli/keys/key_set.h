// The keys that a job may use: those given with -k, or else the keyring's.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <unordered_map>

#include "cli/keys/leaf_supply.h"

namespace gpusign {

struct KnownKey : std::enable_shared_from_this<KnownKey> {
  Key key;
  uint64_t cache_id = 0;               // The same each time that the key is loaded.
  std::shared_ptr<LeafSupply> leaves;  // For signing with a stateful key.
};

struct KeyLookup {
  enum Result : uint8_t {
    kFound,
    kNotGiven,  // There is a -k, and this fingerprint or keyring name is some other key.
    kUnknown,
    kUnusable,
  };
  Result result = kUnknown;
  std::shared_ptr<const KnownKey> known;  // If found, and for a keyring name that was not given.
  std::string problem;                    // Why it is unusable.
};

class KeySet {
 public:
  // The most bytes of keyring keys held. Beyond it some are dropped, and read again when needed.
  static constexpr size_t kMaxHeldBytes = size_t{128} << 20;

  // Throws UsageError if one of `arguments` cannot be used.
  KeySet(const Keyring& keyring, const std::vector<std::string>& arguments, Need need,
         size_t max_held_bytes = kMaxHeldBytes);

  // The -k keys, each once.
  [[nodiscard]] std::span<const KnownKey* const> given() const { return given_; }
  // The files that they were read from, and the passphrase's.
  [[nodiscard]] std::span<const std::string> given_files() const { return given_files_; }

  // By name or fingerprint. Any thread may call it, but it may lock and read files: see KeyMemo.
  KeyLookup find(std::string_view text);

  // What to find() for a token's `kid`: the fingerprint of the key with that thumbprint, or with
  // that `kid` in its JWK; else `kid` itself. Thread-safe. Without -k, the first call reads the
  // keyring.
  std::string_view name_for_kid(std::string_view kid);

 private:
  using Shared = std::shared_ptr<const KnownKey>;

  struct Supply {
    std::weak_ptr<LeafSupply> held;
    std::atomic<uint32_t> seen = 0;  // Kept when the key is dropped, so that no rollback is missed.
  };

  void give(Key key);
  void index_kids();
  Shared adopt(Key key);
  void hold(Shared known);
  KeyLookup find_in_keyring(const std::string& text, Need need);

  Need need_;
  const size_t max_held_bytes_;
  std::vector<const KnownKey*> given_;
  std::vector<std::string> given_files_;
  std::map<std::string, Shared> given_by_text_;
  const Keyring& keyring_;
  std::once_flag kids_indexed_;
  std::map<std::string, std::string, std::less<>> by_kid_;  // Empty for a `kid` that keys share.

  std::mutex mutex_;  // Guards what follows. The maps have a small entry for each key ever used.
  std::vector<Shared> held_;
  size_t held_bytes_ = 0;
  std::minstd_rand victims_;
  std::unordered_map<std::string, uint64_t> cache_ids_;  // by fingerprint, algorithm and mode
  std::map<std::string, Supply> supplies_;               // by fingerprint
  std::unordered_map<std::string, std::weak_ptr<const KnownKey>> from_keyring_;
};

// One worker's recent answers from a KeySet.
class KeyMemo {
 public:
  explicit KeyMemo(KeySet& keys) : keys_(keys) {}

  // Valid until the next call.
  const KeyLookup& find(std::string_view text);

 private:
  struct Answer {
    KeyLookup lookup;  // Without its key, so that the set alone decides how many are held.
    std::optional<std::weak_ptr<const KnownKey>> known;
  };

  KeySet& keys_;
  std::unordered_map<std::string, Answer> answers_;
  std::optional<std::string> last_text_;
  KeyLookup last_;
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
