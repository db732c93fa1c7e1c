// The digests of a file set, of bytes that are in memory.
#pragma once

#include <openssl/sha.h>

#include "formats/file_set/file_set.h"
#include "gpu/api/algorithm.h"

namespace gpusign {

// The hash whose resistance to collisions matches the algorithm's strength.
inline HashKind hash_for(const Algorithm& algorithm) {
  return algorithm.nist_category <= 2 ? HashKind::kSha256 : HashKind::kSha512;
}

// SHA-256 or SHA-512. For a digest of fs-verity, it is the one that the tree is made of.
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

// fs-verity's Merkle tree, with no salt. Level 0 is the content, and each level above has the
// digests of the blocks of the one below. It holds less than a block of each.
class VerityTree {
 public:
  static constexpr size_t kBlockBytes = 4096;

  explicit VerityTree(HashKind hash) : hash_(hash) {}

  // The next level's bytes for these. The last block is filled out with zeros.
  static std::string level_above(HashKind hash, Bytes level);

  // Appends to one level, which is the same in every call. It is above 1 only if the level below
  // has more than one digest.
  void add(size_t level, Bytes bytes);
  // The file's digest: that of a descriptor, which has the root and the content's size.
  Digest finish(uint64_t size);

 private:
  HashKind hash_;
  std::vector<std::string> levels_;
};

Digest digest_of(HashKind hash, Bytes content);

}  // namespace gpusign
