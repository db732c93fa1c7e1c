// The directory of named keys.
#pragma once

#include <optional>
#include <string>

#include "cli/key.h"

namespace gpusign {

// Not thread-safe. A key that exists but cannot be used throws UsageError, with the remedy.
class Keyring {
 public:
  // `directory` if not empty, else $GPUSIGN_KEYRING, else the user's data directory.
  explicit Keyring(const std::string& directory);

  [[nodiscard]] const std::string& directory() const { return directory_; }

  // By name or fingerprint, never by path. With Need::kSecret a key that has only its public half
  // is still returned.
  std::optional<Key> find(std::string_view name_or_fingerprint, Need need);

  // A -k argument: a name, a fingerprint or a file. Throws unless the key is there and, with
  // Need::kSecret, has its secret half.
  Key resolve(const std::string& argument, Need need);

  // Whether writing to `path` would replace or add a key file of this keyring.
  [[nodiscard]] bool owns(const std::string& path) const;

 private:
  std::string directory_;
};

}  // namespace gpusign
