#include "formats/text/file_path.h"

#include <algorithm>
#include <cstdint>

namespace gpusign {

bool is_canonical_path(std::string_view path) {
  return !path.empty() && canonical_path(path) == path;
}

std::optional<std::string> canonical_path(std::string_view path) {
  if (path.find('\0') != std::string_view::npos) return std::nullopt;
  std::string canonical;
  canonical.reserve(path.size());
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(name.size() + 1, path.size()));
    if (name == "..") return std::nullopt;
    if (name.empty() || name == ".") continue;
    if (!canonical.empty()) canonical += '/';
    canonical += name;
  }
  return canonical;
}

bool path_precedes(std::string_view a, std::string_view b) {
  const auto rank = [](char c) { return c == '/' ? -1 : static_cast<uint8_t>(c); };
  const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  return in_b != b.end() && (in_a == a.end() || rank(*in_a) < rank(*in_b));
}

bool is_within(std::string_view path, std::string_view directory) {
  return directory.empty() || (path.starts_with(directory) &&
                               (path.size() == directory.size() || path[directory.size()] == '/'));
}

}  // namespace gpusign
