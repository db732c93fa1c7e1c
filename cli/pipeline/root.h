// Opens the files that records name, and never one outside the root directory.
#pragma once

#include <sys/stat.h>

#include <string>

#include "cli/descriptor.h"

namespace gpusign {

struct RootFile {
  // Whether the file still has the content that it had when `earlier` was taken, as far as its
  // identity, size and times can tell.
  [[nodiscard]] bool unchanged_since(const struct stat& earlier) const;

  Descriptor descriptor;  // Not open if there is a problem.
  struct stat status {};
  std::string problem;
};

class Root {
 public:
  // Throws UsageError unless `directory` is one.
  explicit Root(const std::string& directory);

  // Only a regular file is opened. Links are followed if they end beneath the root. Thread-safe.
  [[nodiscard]] RootFile open(std::string_view path) const;

 private:
  [[nodiscard]] RootFile open_resolved(char* relative) const;

  std::string prefix_;  // Absolute, free of links, and ending in '/'.
  Descriptor directory_;
};

}  // namespace gpusign
