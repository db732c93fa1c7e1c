// Hashes the content of files and links, as streams and in parallel.
#pragma once

#include <openssl/sha.h>

#include "cli/files/tree.h"
#include "cli/files/walker.h"
#include "formats/file_set/file_set.h"
#include "gpu/api/algorithm.h"

namespace gpusign {

// The hash whose resistance to collisions matches the algorithm's strength.
inline HashKind hash_for(const Algorithm& algorithm) {
  return algorithm.nist_category <= 2 ? HashKind::kSha256 : HashKind::kSha512;
}

class Hasher {
 public:
  explicit Hasher(HashKind hash);

  [[nodiscard]] HashKind hash() const { return hash_; }
  void update(Bytes bytes);
  Digest finish();

 private:
  HashKind hash_;
  SHA256_CTX sha256_;
  SHA512_CTX sha512_;
};

struct Probe {
  [[nodiscard]] bool has_content() const {
    return node.kind == NodeKind::kFile || node.kind == NodeKind::kLink;
  }

  Node node;
  bool wanted = true;
  // A file that cannot be this, by its kind or size, is not read and gets no digest.
  std::optional<Content> expected = std::nullopt;
  Content found{};
  bool leads_outside = false;  // It is a link, to something that the job does not cover.
};

// Gives each wanted probe a kind, and `found` if that kind has content.
void measure(const Root& root, WorkerPool& pool, HashKind hash, const PathSet& covered,
             std::span<Probe> probes);

}  // namespace gpusign
