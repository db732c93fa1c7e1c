// Opens the files that records name, and never one outside the root directory.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <optional>
#include <string>

#include "cli/system/descriptor.h"
#include "gpu/text/encoding.h"

namespace gpusign {

inline constexpr const char* kChangedWhileRead = "it changed while it was read";

struct RootFile {
  // How the file has changed since `earlier`, by its identity, size and times. Empty if it has not.
  [[nodiscard]] std::string change_since(const struct stat& earlier) const;

  // Passes on exactly the content that `expected` describes, or returns the problem.
  [[nodiscard]] std::string stream(const struct stat& expected,
                                   const std::function<void(Bytes)>& sink) const;

  // Reads `size` bytes of what `status` describes, or returns the problem. `out` has room for one
  // more, which would show that the file has grown.
  [[nodiscard]] std::string read_part(uint64_t offset, size_t size, uint8_t* out) const;

  Descriptor descriptor;  // Not open if there is a problem.
  struct stat status {};
  std::string problem;
};

// Open one name in a directory. Only a name that has been seen to be a regular file may be opened
// as one. On failure errno says why.
Descriptor enter_directory(int parent, const char* name, bool follows_link = false);
Descriptor open_for_reading(int parent, const char* name, bool follows_link = false);

class Root {
 public:
  // Throws UsageError unless `directory` is one.
  explicit Root(const std::string& directory);

  // Opens a regular file. Links are followed if they end beneath the root. Thread-safe.
  [[nodiscard]] RootFile open(std::string_view path) const;

  [[nodiscard]] int descriptor() const { return directory_.get(); }

  // Absolute, free of links, and ending in '/'.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  // A user's spelling of a path as a canonical one from the root (see formats/text/file_path.h).
  // Nothing if it has "..", or is absolute and does not pass through the root.
  [[nodiscard]] std::optional<std::string> relative(std::string_view path) const;

 private:
  [[nodiscard]] RootFile open_resolved(char* relative) const;

  std::string prefix_;
  Descriptor directory_;
};

}  // namespace gpusign
