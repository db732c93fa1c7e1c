#include "cli/files/list_signer.h"

#include <algorithm>

#include "cli/files/detached.h"
#include "cli/files/measure.h"
#include "cli/job/pipeline.h"

namespace gpusign {
namespace {

constexpr size_t kChunkFiles = 2048;

// A list cannot do without any of its signatures. Another signer may have spent the key meanwhile.
Bytes signature_of(const BatchBuilder& batch, size_t index) {
  const Item& item = batch.items[index];
  if (const std::string* refusal = batch.why_no_leaf(item)) throw UsageError(*refusal);
  if (item.status != Status::kOk) throw UsageError(describe_bad_key(batch, item));
  return batch.output_at(item.signature);
}

class ListSigner : public Worker {
 public:
  // `seal` and `statements` go with the turn.
  ListSigner(FileJob& job, PathFeed& feed, const PathSet& named, Seal& seal, Hasher& statements)
      : job_(job),
        feed_(feed),
        named_(named),
        seal_(seal),
        all_statements_(statements),
        page_(job.new_page()) {}

  bool cut(Turn& /*turn*/) override {
    files_ahead_ = feed_.cut(nodes_, page_);
    return !nodes_.empty();
  }

  void work(Turn& turn) override {
    page_.begin();
    probes_.clear();
    for (Node& node : nodes_) probes_.push_back({std::move(node)});
    measure(job_.root, job_.engine.pool(), all_statements_.hash(), named_, probes_);
    sign_statements(turn);
    size_t item = 0;
    std::string line;
    for (const Probe& probe : probes_) {
      page_.count(probe.has_content() ? Failure() : probe.node.failure());
      if (!probe.has_content()) continue;
      LineSignature signature;
      if (seal_.per_file) signature = {job_.signer().key.fingerprint, signature_of(batch_, item++)};
      line.clear();
      append_entry_line(line, probe.node.path, probe.found, signature);
      page_.writer.add_lines(line);
    }
    page_.finish();
  }

  void write() override {
    all_statements_.update(as_bytes(statements_));
    seal_.count += page_.tally.count(Verdict::kValid);
    job_.count_outward_links(probes_);
    job_.write(page_);
  }

 private:
  void sign_statements(Turn& turn) {
    statements_.clear();
    batch_.clear();
    for (const Probe& probe : probes_) {
      if (!probe.has_content()) continue;
      const size_t start = statements_.size();
      append_entry_statement(statements_, probe.node.path, probe.found);
      if (seal_.per_file) {
        batch_.add_item(job_.signer(), std::string_view(statements_).substr(start));
      }
    }
    batch_.process(job_.engine.get(), page_.tally, files_ahead_, &turn);
  }

  FileJob& job_;
  PathFeed& feed_;
  const PathSet& named_;
  Seal& seal_;
  Hasher& all_statements_;
  std::vector<Node> nodes_;
  std::vector<Probe> probes_;
  uint64_t files_ahead_ = 0;
  std::string statements_;
  BatchBuilder batch_{Operation::kSign};
  Page page_;
};

uint64_t count_signatures(FileJob& job, const PathSet& named, bool detached, bool per_file) {
  uint64_t count = 1;
  if (!detached && !per_file) return count;
  Walker walker(job.root, job.engine.pool(), named);
  TreeCursor cursor(job.root);
  for (Node node; walker.next(node);) {
    const bool is_file = node.kind == NodeKind::kFile;
    if (job.is_output(node.path) || (!is_file && node.kind != NodeKind::kLink)) continue;
    if (per_file) ++count;
    if (!detached || !is_file || is_signature_name(node.path)) continue;
    ++count;
    // The list will also cover a signature file that the walk does not meet yet.
    Node signature{signature_path_of(node.path)};
    if (!per_file || !named.covers(signature.path)) continue;
    cursor.look(signature);
    if (signature.kind == NodeKind::kAbsent) ++count;
  }
  return count;
}

}  // namespace

bool admit_list(Job& job, uint64_t entries, bool force) {
  if (job.withholds_output()) return false;
  if (!job.part_name.empty() || job.summary.tally.count(Verdict::kError) == 0) return true;
  if (entries == 0) {
    job.withhold_output("nothing was signed, so no list is written");
  } else if (job.outputs.main().replaces_content() && !force) {
    job.withhold_output(
        "the list would be incomplete, so the earlier one is left as it was; --force replaces it");
  }
  return !job.withholds_output();
}

std::string sign_seal(const KnownKey& known, const Seal& seal, std::string_view statement,
                      Job& job) {
  BatchBuilder batch(Operation::kSign);
  batch.add_item(known, statement);
  batch.process(job.engine.get(), job.summary.tally);
  std::string line;
  append_seal_line(line, seal, known.key.algorithm->name,
                   {known.key.fingerprint, signature_of(batch, 0)});
  if (line.size() > kMaxRecordBytes) {
    throw UsageError(
        "the seal names so many directories that it passes the limit of 64 MiB; "
        "name their parent, or only the files");
  }
  return line;
}

void check_signature_budget(FileJob& job, const PathSet& named, bool detached, bool per_file) {
  const KnownKey& known = job.signer();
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
  PathFeed feed(job, named, kChunkFiles, [&](const std::string& path) {
    return !job.is_output(path) && job.range.contains(path);
  });
  Seal seal = {per_file, {}, 0, {}};
  Hasher statements(hash_for(*job.signer().key.algorithm));
  run_pipeline<ListSigner>(job.engine.workers(), job, feed, named, seal, statements);
  job.warn_of_outward_links();
  if (!admit_list(job, seal.count, force)) return;
  seal.roots = feed.walker.roots();
  seal.entries = statements.finish();
  if (job.selection->takes_seal(seal)) return;
  Page page = job.new_page();
  page.writer.add_lines(sign_seal(job.signer(), seal, seal_statement(seal), job));
  job.write(page);
}

}  // namespace gpusign
