// The directory of named keys: NAME.key (PKCS#8) and NAME.pub (SubjectPublicKeyInfo), both PEM.
// Either may be there alone. Only Need::kSecret opens a NAME.key that is encrypted. A stateful
// private key also has two companion files.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cli/keys/companion_file.h"
#include "cli/keys/key_cipher.h"

namespace gpusign {

inline constexpr std::string_view kKeyringLockName = ".lock";

// A name is safe as a file name and in a shell, and is never taken for a path or a fingerprint.
bool is_key_name(std::string_view name);
void check_key_name(const std::string& name);  // Throws UsageError, with the rule.

// Throws UsageError for a fault of the directory itself, with the next step.
[[noreturn]] void refuse_keyring(const std::exception& cause);

// Thread-safe. A key that exists but cannot be used throws UsageError, with
// the remedy.
class Keyring {
 public:
  // `directory` if not empty, else $GPUSIGN_KEYRING, else the user's data directory.
  explicit Keyring(const std::string& directory, const PassphraseOptions& passphrase = {});

  [[nodiscard]] const std::string& directory() const { return directory_; }

  // The cipher that opens encrypted keys, in the keyring or in any other file.
  [[nodiscard]] KeyCipher& cipher() const { return cipher_; }

  // By name or fingerprint, never by path. With Need::kSecret a key that has only its public half
  // is still returned.
  [[nodiscard]] std::optional<Key> find(std::string_view name_or_fingerprint, Need need) const;

  // A -k argument: a name, a fingerprint or a file. Throws unless the key is there and, with
  // Need::kSecret, has its secret half, which if stateful must be this keyring's own.
  [[nodiscard]] Key resolve(const std::string& argument, Need need) const;

  // The same, but with Need::kPublic a file may be a set of keys.
  [[nodiscard]] std::vector<Key> resolve_all(const std::string& argument, Need need) const;

  // Throws UsageError for a key that find() did not find, with the next step.
  [[noreturn]] void refuse_unknown(const std::string& name, bool may_be_file) const;

  // Whether writing to `path` would replace or add a key file of this keyring.
  [[nodiscard]] bool owns(const std::string& path) const;

  [[nodiscard]] std::string companion_path(Companion kind, const Key& key) const;

  [[nodiscard]] std::vector<std::string> names() const;
  // Looks at the directory alone, so it answers for a damaged key too.
  [[nodiscard]] bool contains(const std::string& name) const;

  // The rest take a valid name.
  [[nodiscard]] std::optional<Key> load(const std::string& name, Need need) const;
  [[nodiscard]] bool is_encrypted(const std::string& name) const;

  // Stores `key` under its name, durably, and returns the key that had the name before. If that is
  // the same key it gains any half that it lacked; if it is another, nothing changes. A stateful
  // private key must be new and come with its tree, or else be from a file of this keyring.
  [[nodiscard]] std::optional<Key> add(const Key& key) const;
  // Adds several keys with one wait for the disk. Each has its files open meanwhile.
  [[nodiscard]] std::vector<std::optional<Key>> add(std::span<const Key> keys) const;

  // Stores NAME.pub for a private key that lacks it, as one does whose making was cut short. A
  // keyring that cannot be written to is left alone.
  void restore_public_file(const Key& key) const;

  // Stores the tree of a key that has lost it.
  void add_tree(const Key& key) const;

  // Companion files go with the last name of their private key.
  void remove(const std::string& name) const;

 private:
  using Index = std::unordered_map<std::string, std::string>;  // fingerprint to name

  [[nodiscard]] std::vector<Key> look_up(const std::string& argument, Need need,
                                         bool may_be_set) const;
  [[nodiscard]] std::string private_path(const std::string& name) const;
  [[nodiscard]] std::string public_path(const std::string& name) const;
  [[nodiscard]] bool has_secret(const std::string& name) const;
  const Index& index() const;
  [[nodiscard]] std::optional<Key> identify(const std::string& name) const;

  std::string directory_;
  mutable KeyCipher cipher_;
  mutable std::mutex index_mutex_;
  mutable std::optional<Index> index_;  // Built when a fingerprint is first looked up.
};

}  // namespace gpusign
