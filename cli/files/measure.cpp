// Unlike EVP, the older interface takes no lock for each file.
#define OPENSSL_API_COMPAT 10101

#include "cli/files/measure.h"

#include <mutex>

#include "cli/output/output_file.h"

namespace gpusign {
namespace {

// A larger file is a task of its own, so that several in one directory are hashed side by side.
constexpr uint64_t kMaxSmallBytes = uint64_t{1} << 20;

void measure_link(TreeCursor& cursor, HashKind hash, Probe& probe) {
  std::string target;
  if (!cursor.read_link(probe.node, target)) return;
  Hasher hasher(hash);
  hasher.update(as_bytes(target));
  probe.found = {target.size(), true, hasher.finish()};
}

// False if the file was left unread for having more than `most` bytes.
bool measure_file(TreeCursor& cursor, HashKind hash, uint64_t most, Probe& probe) {
  RootFile file;
  if (!cursor.open(probe.node, file)) return true;
  const auto size = static_cast<uint64_t>(file.status.st_size);
  probe.found = {size, false, {}};
  if (probe.expected && (probe.expected->is_link || probe.expected->size != size)) return true;
  if (size > most) return false;

  Hasher hasher(hash);
  std::string problem = file.stream(file.status, [&](Bytes part) { hasher.update(part); });
  if (!problem.empty()) probe.node.fail(std::move(problem));
  probe.found.digest = hasher.finish();
  return true;
}

}  // namespace

Hasher::Hasher(HashKind hash) : hash_(hash) {
  hash == HashKind::kSha256 ? SHA256_Init(&sha256_) : SHA512_Init(&sha512_);
}

void Hasher::update(Bytes bytes) {
  hash_ == HashKind::kSha256 ? SHA256_Update(&sha256_, bytes.data(), bytes.size())
                             : SHA512_Update(&sha512_, bytes.data(), bytes.size());
}

Digest Hasher::finish() {
  Digest digest{hash_};
  hash_ == HashKind::kSha256 ? SHA256_Final(digest.bytes.data(), &sha256_)
                             : SHA512_Final(digest.bytes.data(), &sha512_);
  return digest;
}

void measure(const Root& root, WorkerPool& pool, HashKind hash, const PathSet& covered,
             std::span<Probe> probes) {
  std::mutex mutex;
  std::vector<Probe*> large;
  for_each_path(root, pool, probes.size(), [&](TreeCursor& cursor, size_t i) {
    Probe& probe = probes[i];
    if (!probe.wanted) return;
    cursor.look(probe.node);
    if (probe.node.kind == NodeKind::kLink) {
      measure_link(cursor, hash, probe);
      const std::string real = real_name(root.prefix() + probe.node.path);
      const std::optional<std::string> path = real.empty() ? std::nullopt : root.relative(real);
      probe.leads_outside = !path || !covered.covers(*path);
    }
    if (probe.node.kind == NodeKind::kFile && !measure_file(cursor, hash, kMaxSmallBytes, probe)) {
      const std::scoped_lock lock(mutex);
      large.push_back(&probe);
    }
  });
  pool.for_each(large.size(), [&](size_t i) {
    TreeCursor cursor(root);
    measure_file(cursor, hash, UINT64_MAX, *large[i]);
  });
}

}  // namespace gpusign
