// The paths of a file set. They are bytes, relative to a root directory, whose own path is empty.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpusign {

// Whether `path` is names joined by single slashes, none empty, ".", ".." or with a zero byte.
bool is_canonical_path(std::string_view path);

// `path` without "." and needless slashes, a leading one too. Nothing if that leaves no canonical
// path or root: ".." is never resolved, since what precedes it may be a link.
std::optional<std::string> canonical_path(std::string_view path);

// The order of a walk that sorts each directory: bytewise, but with '/' before every other byte.
// So a directory is followed at once by all that is within it.
bool path_precedes(std::string_view a, std::string_view b);

// Whether `path` is `directory` or lies beneath it.
bool is_within(std::string_view path, std::string_view directory);

inline std::string_view shown_path(std::string_view path) { return path.empty() ? "." : path; }

}  // namespace gpusign
