#include "formats/file_set/exclusions.h"

#include <fnmatch.h>

#include <algorithm>

#include "formats/text/file_path.h"

namespace gpusign {
namespace {

constexpr std::string_view kAnyNames = "**";

std::string_view without_outer_slashes(std::string_view glob) {
  if (glob.ends_with('/')) glob.remove_suffix(1);
  if (glob.starts_with('/')) glob.remove_prefix(1);
  return glob;
}

std::vector<std::string> names_in(std::string_view path) {
  std::vector<std::string> names;
  while (!path.empty()) {
    const size_t size = names.emplace_back(path.substr(0, path.find('/'))).size();
    path.remove_prefix(std::min(size + 1, path.size()));
  }
  return names;
}

// After a mismatch, the last "**" takes one name more. No earlier one need ever change.
bool matches(std::span<const std::string> glob, std::span<const std::string> names) {
  size_t part = 0;
  size_t name = 0;
  std::optional<std::pair<size_t, size_t>> retry;
  while (name < names.size()) {
    if (part < glob.size() && glob[part] == kAnyNames) {
      retry = {++part, name};
    } else if (part < glob.size() && fnmatch(glob[part].c_str(), names[name].c_str(), 0) == 0) {
      ++part;
      ++name;
    } else if (retry) {
      part = retry->first;
      name = ++retry->second;
    } else {
      return false;
    }
  }
  return std::ranges::all_of(glob.subspan(part), [](auto& rest) { return rest == kAnyNames; });
}

}  // namespace

std::string_view fault_of_glob(std::string_view glob) {
  if (glob.size() > kMaxGlobBytes) return "is longer than the limit of 1024 bytes";
  if (glob.starts_with('!')) return "begins with !, but no exclusion can be undone";
  if (is_canonical_path(without_outer_slashes(glob))) return {};
  return "has an empty name, . or ..; a leading / stands for the root";
}

Exclusions::Exclusions(std::span<const std::string> sound_globs) {
  for (const std::string& text : sound_globs) {
    std::vector<std::string> names = names_in(without_outer_slashes(text));
    if (names.size() == 1 && !text.starts_with('/')) names.emplace(names.begin(), kAnyNames);
    // A final "**" matches what is inside a directory, and not the directory.
    if (names.back() == kAnyNames) names.emplace_back("*");
    globs_.push_back({std::move(names), text.ends_with('/')});
  }
}

bool Exclusions::match(std::string_view path, bool is_directory) const {
  if (globs_.empty()) return false;
  const std::vector<std::string> names = names_in(path);
  return std::ranges::any_of(globs_, [&](const Glob& glob) {
    return (is_directory || !glob.is_for_directories) && matches(glob.names, names);
  });
}

bool Exclusions::cover(std::string_view path, bool is_directory) const {
  if (globs_.empty()) return false;
  for (size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
    if (match(path.substr(0, end), true)) return true;
  }
  return match(path, is_directory);
}

}  // namespace gpusign
