#pragma once

#include "cli/files/tree.h"

namespace gpusign {

// A path that is to be measured, and what was found there.
struct Probe {
  [[nodiscard]] bool has_content() const {
    return node.kind == NodeKind::kFile || node.kind == NodeKind::kLink ||
           node.kind == NodeKind::kDirectory;
  }

  // Notes a file's size and mode. False if those show that it is not the `expected` one.
  bool take_status(const struct stat& status) {
    found = {FileType::kFile, status.st_size, status.st_mode & ALLPERMS, {}};
    if (!expected) return true;
    Content at_best = found;
    at_best.digest = expected->digest;
    return expected->describes(at_best);
  }

  Node node;
  bool wanted = true;
  // A file that cannot be this is not read, and gets no digest.
  std::optional<Content> expected = std::nullopt;
  Content found{};
  bool leads_outside = false;  // It is a link, to something that the job does not cover.
};

}  // namespace gpusign
