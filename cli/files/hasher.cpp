// Unlike EVP, the older interface takes no lock for each file.
#define OPENSSL_API_COMPAT 10101

#include "cli/files/hasher.h"

#include <algorithm>
#include <bit>

#include "gpu/api/hashing.h"

namespace gpusign {

Hasher::Hasher(HashKind hash) : hash_(hash) {
  size_of(hash) == SHA256_DIGEST_LENGTH ? SHA256_Init(&sha256_) : SHA512_Init(&sha512_);
}

void Hasher::update(Bytes bytes) {
  size_of(hash_) == SHA256_DIGEST_LENGTH ? SHA256_Update(&sha256_, bytes.data(), bytes.size())
                                         : SHA512_Update(&sha512_, bytes.data(), bytes.size());
}

Digest Hasher::finish() {
  Digest digest{hash_};
  size_of(hash_) == SHA256_DIGEST_LENGTH ? SHA256_Final(digest.bytes.data(), &sha256_)
                                         : SHA512_Final(digest.bytes.data(), &sha512_);
  return digest;
}

std::string VerityTree::level_above(HashKind hash, Bytes level) {
  const size_t digest_bytes = size_of(hash);
  std::array<uint8_t, kBlockBytes> last{};
  std::ranges::copy(level.last(level.size() % kBlockBytes), last.begin());
  std::vector<HashJob> jobs((level.size() + kBlockBytes - 1) / kBlockBytes);
  std::string above(jobs.size() * digest_bytes, '\0');
  for (size_t i = 0; i < jobs.size(); ++i) {
    const Bytes rest = level.subspan(i * kBlockBytes);
    jobs[i] = {rest.size() >= kBlockBytes ? rest.first(kBlockBytes) : last,
               {reinterpret_cast<uint8_t*>(&above[i * digest_bytes]), digest_bytes}};
  }
  hash_each(jobs);
  return above;
}

void VerityTree::add(size_t level, Bytes bytes) {
  for (std::string above; !bytes.empty(); bytes = as_bytes(above), ++level) {
    if (levels_.size() <= level) levels_.resize(level + 1);
    std::string& held = levels_[level] += as_text(bytes);
    const size_t whole = held.size() / kBlockBytes * kBlockBytes;
    above = whole != 0 ? level_above(hash_, as_bytes(held).first(whole)) : "";
    held.erase(0, whole);
  }
}

Digest VerityTree::finish(uint64_t size) {
  // struct fsverity_descriptor: version 1, the hash's number, and the block size's logarithm.
  constexpr size_t kSizeAt = 8;
  constexpr size_t kRootAt = 16;
  const uint8_t number = hash_ == HashKind::kVeritySha256 ? 1 : 2;
  std::array<uint8_t, 256> descriptor = {1, number, std::countr_zero(kBlockBytes)};
  for (size_t i = 0; i < sizeof size; ++i)
    descriptor[kSizeAt + i] = static_cast<uint8_t>(size >> 8 * i);

  // The root is a top level of one digest. That of an empty file is zeros.
  for (size_t level = 0; level < levels_.size(); ++level) {
    const Bytes held = as_bytes(levels_[level]);
    if (level != 0 && level + 1 == levels_.size() && held.size() == size_of(hash_)) {
      std::ranges::copy(held, &descriptor[kRootAt]);
    } else if (!held.empty()) {
      add(level + 1, as_bytes(level_above(hash_, held)));
    }
  }
  Hasher hasher(hash_);
  hasher.update(descriptor);
  return hasher.finish();
}

Digest digest_of(HashKind hash, Bytes content) {
  if (is_verity(hash)) {
    VerityTree tree(hash);
    tree.add(0, content);
    return tree.finish(content.size());
  }
  Hasher hasher(hash);
  hasher.update(content);
  return hasher.finish();
}

}  // namespace gpusign
