#include "cli/files/list_signer.h"

#include <algorithm>

#include "cli/files/detached.h"
#include "cli/files/measure.h"
#include "cli/job/pipeline.h"

namespace gpusign {
namespace {

// A share is large enough to fill a GPU beside the others, unless its signatures are long.
constexpr size_t kMaxShareFiles = 2048;
constexpr size_t kMaxShareSignatureBytes = size_t{4} << 20;

// A list cannot do without any of its signatures. Another signer may have spent the key meanwhile.
void sign_all(KeyedBatch& batch, Engine& engine, uint64_t items_to_follow, Tally& tally) {
  batch.process(engine, items_to_follow, tally);
  for (size_t item = 0; item < batch.size(); ++item) {
    if (const std::string* refusal = batch.refusal(item)) throw UsageError(*refusal);
  }
}

// What the workers share.
struct Signing {
  FileJob& job;
  const PathSet& named;
  const KnownKey& key;
  const size_t share_files;
  Walker walker;       // For take().
  Seal seal;           // Its count is for deliver(),
  Hasher statements;   // and so is this.
  uint64_t taken = 0;  // For take().
};

class ListSigner : public OrderedWorker {
 public:
  explicit ListSigner(Signing& signing) : signing_(signing), job_(signing.job), page_(job_) {}

  bool take() override {
    probes_.clear();
    size_t bytes = 0;
    for (Node node; probes_.size() < signing_.share_files && bytes < kMaxChunkPathBytes &&
                    signing_.walker.next(node);) {
      if (job_.is_output(node.path) || !job_.range.contains(node.path)) continue;
      bytes += node.path.size();
      probes_.push_back({std::move(node)});
    }
    files_ahead_ = job_.range.paths_ahead(signing_.walker, signing_.taken += probes_.size());
    page_.reach = fraction_done(signing_.taken, files_ahead_);
    return !probes_.empty();
  }

  void work() override {
    measure(job_.root, job_.pool, hash_for(*signing_.key.key.algorithm), signing_.named, probes_);
    sign_statements();
    size_t item = 0;
    for (Probe& probe : probes_) {
      if (!probe.has_content()) {
        page_.count(probe.node.reason, probe.node.complaint());
        continue;
      }
      LineSignature signature;
      if (signing_.seal.per_file)
        signature = {signing_.key.key.fingerprint, batch_.signature(item++)};
      append_entry_line(page_.text, probe.node.path, probe.found, signature);
      page_.count(Reason::kNone);
    }
    page_.close();
  }

  void deliver() override {
    signing_.statements.update(as_bytes(statements_));
    signing_.seal.count += page_.tally.count(Verdict::kValid);
    job_.count_stray_links(probes_);
    page_.deliver();
  }

 private:
  void sign_statements() {
    statements_.clear();
    batch_.clear();
    for (const Probe& probe : probes_) {
      if (!probe.has_content()) continue;
      const size_t start = statements_.size();
      append_entry_statement(statements_, probe.node.path, probe.found);
      if (signing_.seal.per_file) {
        batch_.add(signing_.key, std::string_view(statements_).substr(start));
      }
    }
    sign_all(batch_, job_.engine, files_ahead_, page_.tally);
  }

  Signing& signing_;
  FileJob& job_;
  std::vector<Probe> probes_;
  uint64_t files_ahead_ = 0;
  std::string statements_;
  KeyedBatch batch_{Operation::kSign};
  Page page_;
};

void write_seal(FileJob& job, const KnownKey& known, const Seal& seal) {
  Page page(job);
  page.text = sign_seal(known, seal, seal_statement(seal), job.engine, page.tally);
  page.deliver();
}

// A shard gets no seal, or it would pass as a whole set.
void vouch_for_shard(FileJob& job, ShardWriter& shard, const KnownKey& known, const Seal& seal) {
  shard.vouch = [&job, &known, seal](std::string_view head) {
    Tally back_ends;
    return sign_seal(known, seal, shard_statement(head, seal), job.engine, back_ends);
  };
}

uint64_t count_signatures(FileJob& job, const PathSet& named, bool detached, bool per_file) {
  uint64_t count = 1;
  if (!detached && !per_file) return count;
  Walker walker(job.root, job.pool, named);
  TreeCursor cursor(job.root);
  for (Node node; walker.next(node);) {
    const bool is_file = node.kind == NodeKind::kFile;
    if (job.is_output(node.path) || (!is_file && node.kind != NodeKind::kLink)) continue;
    if (per_file) ++count;
    if (!detached || !is_file || is_signature_name(node.path)) continue;
    ++count;
    // The list will also cover a signature file that the walk does not meet yet.
    Node signature{node.path + std::string(kSignatureSuffix)};
    if (!per_file || !named.covers(signature.path)) continue;
    cursor.look(signature);
    if (signature.kind == NodeKind::kAbsent) ++count;
  }
  return count;
}

}  // namespace

std::string sign_seal(const KnownKey& known, const Seal& seal, std::string_view statement,
                      Engine& engine, Tally& tally) {
  KeyedBatch batch(Operation::kSign);
  batch.add(known, statement);
  sign_all(batch, engine, 0, tally);
  std::string line;
  append_seal_line(line, seal, known.key.algorithm->name,
                   {known.key.fingerprint, batch.signature(0)});
  if (line.size() > kMaxRecordBytes) {
    throw UsageError(
        "the seal names so many directories that it passes the limit of 64 MiB; "
        "name their parent, or only the files");
  }
  return line;
}

void check_signature_budget(FileJob& job, const PathSet& named, bool detached, bool per_file) {
  const KnownKey& known = *job.keys.given().front();
  if (known.leaves == nullptr) return;
  const uint32_t left = known.leaves->left();
  const uint64_t needed = count_signatures(job, named, detached, per_file);
  if (needed <= left) return;
  const std::string key = "key '" + known.key.name + "'";
  if (left == 0) throw UsageError(key + " is spent; make a new key");
  throw UsageError("this needs " + std::to_string(needed) + " signatures, and " + key + " has " +
                   std::to_string(left) + " left, so none was used; a list with --seal-only" +
                   (detached ? " and no --detached" : "") + " needs one");
}

void sign_list(FileJob& job, const PathSet& named, bool per_file, bool force) {
  const KnownKey& key = *job.keys.given().front();
  const Algorithm& algorithm = *key.key.algorithm;
  Signing signing{job,
                  named,
                  key,
                  std::min(kMaxShareFiles, kMaxShareSignatureBytes / algorithm.signature_bytes),
                  job.walk(named),
                  {per_file, {}, 0, {}},
                  Hasher(hash_for(algorithm))};
  run_in_order(job.signing_workers(), [&] { return std::make_unique<ListSigner>(signing); });
  if (!admit_list(job.run, signing.seal.count, force)) return;
  signing.seal.roots = signing.walker.roots();
  signing.seal.entries = signing.statements.finish();
  if (ShardWriter* shard = job.run.shard()) {
    if (shard->note.index != 1) signing.seal.roots.clear();  // Once is enough.
    vouch_for_shard(job, *shard, key, signing.seal);
  } else {
    write_seal(job, key, signing.seal);
  }
}

}  // namespace gpusign
