#include "cli/files/measure.h"

#include "cli/files/hasher.h"
#include "cli/files/plain_digests.h"

namespace gpusign {
namespace {

void measure_link(const Tree& root, TreeCursor& cursor, HashKind hash, const PathSet& covered,
                  Probe& probe) {
  if (root.terms().follows_links) {
    probe.node.fail("the link leads nowhere, or round in a circle");
    probe.node.kind = NodeKind::kAbsent;
    return;
  }
  std::string target;
  if (!cursor.read_link(probe.node, target)) return;
  probe.found = {FileType::kLink, target.size(), std::nullopt, digest_of(hash, as_bytes(target))};
  const std::string real = real_name(root.prefix() + probe.node.path);
  const std::optional<std::string> path = real.empty() ? std::nullopt : root.relative(real);
  probe.leads_outside = !path || !covered.covers(*path);
}

}  // namespace

void measure_directory(TreeCursor& cursor, Probe& probe) {
  struct stat status {};
  if (!cursor.inspect(probe.node, status)) return;
  if (probe.node.kind != NodeKind::kDirectory) probe.node.fail(kChangedWhileRead);
  probe.found = {FileType::kDirectory, std::nullopt, status.st_mode & ALLPERMS, {}};
}

void measure(FileJob& job, HashKind hash, const PathSet& covered, std::span<Probe> probes,
             Tally& tally, uint64_t paths_ahead) {
  std::vector<Probe*> others;
  for (Probe& probe : probes) {
    if (probe.wanted && probe.node.kind != NodeKind::kFile) others.push_back(&probe);
  }
  for_each_path(job.root, job.engine.pool(), others.size(), [&](TreeCursor& cursor, size_t i) {
    Probe& probe = *others[i];
    cursor.look(probe.node);
    if (probe.node.kind == NodeKind::kLink) measure_link(job.root, cursor, hash, covered, probe);
    if (probe.node.kind == NodeKind::kDirectory) measure_directory(cursor, probe);
  });
  std::vector<Probe*> files;
  for (Probe& probe : probes) {
    if (probe.wanted && probe.node.kind == NodeKind::kFile) files.push_back(&probe);
  }
  if (is_verity(hash)) {
    job.verity.digest(hash, files, tally, paths_ahead);
  } else {
    take_plain_digests(job.root, job.engine.pool(), hash, files);
  }
}

}  // namespace gpusign
