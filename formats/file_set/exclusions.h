// The globs that leave paths out of a file set, which mean what they do in gitignore(5).
#pragma once

#include <span>
#include <string>
#include <vector>

namespace gpusign {

// Every path is tried against them all.
inline constexpr size_t kMaxExclusions = 1024;
inline constexpr size_t kMaxGlobBytes = 1024;

// Why this is no glob, to follow "it". Empty if it is one.
std::string_view fault_of_glob(std::string_view glob);

class Exclusions {
 public:
  Exclusions() = default;
  explicit Exclusions(std::span<const std::string> sound_globs);

  // Whether a glob matches the path itself. None matches the root.
  [[nodiscard]] bool match(std::string_view path, bool is_directory) const;
  // Whether one matches it, or a directory above it.
  [[nodiscard]] bool cover(std::string_view path, bool is_directory) const;

 private:
  struct Glob {
    std::vector<std::string> names;  // From the root. "**" stands for any number of them.
    bool is_for_directories;
  };

  std::vector<Glob> globs_;
};

}  // namespace gpusign
