#include "cli/files/list_signer.h"

#include <ctime>

#include "cli/files/measure.h"
#include "cli/job/batch_builder.h"
#include "cli/terminal/diagnostics.h"
#include "formats/text/file_path.h"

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

// Merges the carried entries with a walk of the named paths.
class EntryFeed {
 public:
  EntryFeed(FileJob& job, ListPlan& plan)
      : walk(job, plan.named, kChunkFiles,
             [&job, old = job.demands.keeps_others ? job.paths_of_list()
                                                   : PathSet()](const std::string& path) {
               return !job.is_output(path) && !old.contains(path) && job.range.contains(path);
             }),
        exclusions_(job.root.exclusions()),
        carried_(plan.carried) {
    take_carried();
  }

  // Replaces the probes, and sets the page's progress. Returns a guess at how many follow.
  uint64_t cut(std::vector<Probe>& probes, Page& page) {
    probes.clear();
    if (next_node_ == nodes_.size()) {
      paths_ahead_ = walk.cut(nodes_, page);
      next_node_ = 0;
    }
    for (size_t bytes = 0; probes.size() < walk.most_paths() && bytes < kMaxChunkPathBytes;
         bytes += probes.back().node.path.size()) {
      const bool has_node = next_node_ < nodes_.size();
      if (has_node &&
          !(next_carried_ && path_precedes(next_carried_->path, nodes_[next_node_].path))) {
        probes.push_back({std::move(nodes_[next_node_++])});
      } else if (next_carried_ && (has_node || nodes_.empty())) {
        probes.push_back(
            {Node(next_carried_->path, NodeKind::kFile), false, {}, next_carried_->content});
        take_carried();
      } else {
        break;
      }
    }
    taken_ += probes.size();
    const uint64_t ahead = paths_ahead_ + nodes_.size() - next_node_ + carried_.size();
    page.reach = fraction_done(taken_, ahead);
    return ahead;
  }

  PathFeed walk;
  uint64_t excluded = 0;  // Of the carried entries.

 private:
  void take_carried() {
    for (ListedFile& file = next_carried_.emplace(); carried_.pop(file);) {
      if (!exclusions_.cover(file.path, file.content.type == FileType::kDirectory)) return;
      ++excluded;
    }
    next_carried_.reset();
  }

  const Exclusions& exclusions_;
  EntryQueue& carried_;
  std::optional<ListedFile> next_carried_;
  std::vector<Node> nodes_;  // Empty once the walk has ended.
  size_t next_node_ = 0;
  uint64_t paths_ahead_ = 0;
  uint64_t taken_ = 0;
};

class ListSigner : public Worker {
 public:
  // Only write() uses `sum`.
  ListSigner(FileJob& job, EntryFeed& feed, const ListPlan& plan, EntrySum& sum)
      : job_(job), feed_(feed), plan_(plan), sum_(sum), page_(job.new_page()) {}

  bool cut(Turn& /*turn*/) override {
    files_ahead_ = feed_.cut(probes_, page_);
    return !probes_.empty();
  }

  void work(Turn& turn) override {
    page_.begin();
    measure(job_, plan_.seal.hash, plan_.named, probes_, page_.tally, files_ahead_);
    entries_.clear();
    for (const Probe& probe : probes_) {
      page_.count(probe.has_content() ? Failure() : probe.node.failure());
      if (!probe.has_content()) continue;
      entries_.push_back({plan_.seal.version, probe.node.path, probe.found});
      if (!plan_.seal.terms.has_modes) entries_.back().content.mode.reset();
    }
    sign_statements(turn);
    std::string line;
    for (size_t i = 0; i < entries_.size(); ++i) {
      LineSignature signature;
      if (plan_.seal.per_file) signature = {plan_.seal.entry_key, signature_of(batch_, i)};
      line.clear();
      append_entry_line(line, entries_[i], signature);
      page_.writer.add_lines(line);
    }
    page_.finish();
  }

  void write() override {
    for (const Entry& entry : entries_) sum_.admit(entry);
    sum_.add_statements(statements_);
    job_.count_outward_links(probes_);
    unfinished_ = job_.write(page_, job_.defers_writes());
  }

  void finish_write() override {
    if (const UnfinishedWrite rest = std::exchange(unfinished_, nullptr)) rest();
  }

 private:
  void sign_statements(Turn& turn) {
    statements_.clear();
    batch_.clear();
    for (const Entry& entry : entries_) {
      const size_t start = statements_.size();
      append_entry_statement(statements_, entry);
      if (plan_.seal.per_file) {
        batch_.add_item(job_.signer(), std::string_view(statements_).substr(start));
      }
    }
    batch_.process(job_.engine.get(), page_.tally, files_ahead_, &turn);
  }

  FileJob& job_;
  EntryFeed& feed_;
  const ListPlan& plan_;
  EntrySum& sum_;
  std::vector<Probe> probes_;
  std::vector<Entry> entries_;
  uint64_t files_ahead_ = 0;
  std::string statements_;
  BatchBuilder batch_{Operation::kSign};
  Page page_;
  UnfinishedWrite unfinished_;
};

uint64_t count_signatures(FileJob& job, const ListPlan& plan, bool detached) {
  const bool per_file = plan.seal.per_file;
  uint64_t count = 1 + (per_file ? plan.carried.size() : 0);
  if (!detached && !per_file) return count;
  Walker walker(job.root, job.engine.pool(), plan.named);
  TreeCursor cursor(job.root);
  for (Node node; walker.next(node);) {
    if (job.is_output(node.path) || !Probe{node}.has_content()) continue;
    if (per_file) ++count;
    if (!detached || node.kind != NodeKind::kFile || job.is_signature_name(node.path)) continue;
    ++count;
    // The list will also cover a signature file that the walk does not meet yet.
    Node signature{node.path + job.suffix};
    if (!per_file || !plan.named.covers(signature.path)) continue;
    cursor.look(signature);
    if (signature.kind == NodeKind::kAbsent) ++count;
  }
  return count;
}

// In order, and with none beneath another.
std::vector<std::string> joined_roots(std::vector<std::string> roots,
                                      std::span<const std::string> more) {
  roots.insert(roots.end(), more.begin(), more.end());
  const PathSet sorted(std::exchange(roots, {}));
  for (const std::string& root : sorted.paths()) {
    if (roots.empty() || !is_within(root, roots.back())) roots.push_back(root);
  }
  return roots;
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

void check_signature_budget(FileJob& job, const ListPlan& plan, bool detached) {
  const KnownKey& known = job.signer();
  if (known.leaves == nullptr) return;
  const uint32_t left = known.leaves->left();
  const uint64_t needed = count_signatures(job, plan, detached);
  if (needed <= left) return;
  const std::string key = "key '" + known.key.name + "'";
  if (left == 0) throw UsageError(key + " is spent; make a new key");
  throw UsageError("this needs " + std::to_string(needed) + " signatures, and " + key + " has " +
                   std::to_string(left) + " left, so none was used; a list with --seal-only" +
                   (detached ? " and no --detached" : "") + " needs one");
}

void warn_of_weak_terms(const FileJob& job, const Seal& seal) {
  const Algorithm& algorithm = *job.signer().key.algorithm;
  if (size_of(seal.hash) < size_of(hash_for(algorithm))) {
    say("warning: " + std::string(name_of(seal.hash)) + " resists collisions less than " +
        std::string(algorithm.name) + " resists forgery; a digest of SHA-512 would match the key");
  }
  if (seal.terms.expires && *seal.terms.expires < std::time(nullptr)) {
    say("warning: the list has already expired; give a later --expires");
  }
}

void write_seal(FileJob& job, const Seal& seal, std::string_view earlier) {
  if (seal.version > 1) name_in_summary(job, seal, job.keys->given());
  Page page = job.new_page();
  page.writer.add_lines(earlier);
  if (!job.selection->takes_seal(seal)) {
    page.writer.add_lines(sign_seal(job.signer(), seal, seal_statement(seal), job));
  }
  job.write(page);
}

void sign_list(FileJob& job, ListPlan& plan, bool force) {
  Seal& seal = plan.seal;
  if (seal.terms != Terms() || seal.hash != hash_for(*job.signer().key.algorithm)) {
    seal.version = kFileSetVersion;
  }
  if (seal.per_file) seal.entry_key = job.signer().key.fingerprint;
  warn_of_weak_terms(job, seal);
  EntryFeed feed(job, plan);
  seal.entries.hash = list_hash(seal.version, seal.hash);
  EntrySum sum;
  run_pipeline<ListSigner>(job.engine.workers(), job, feed, plan, sum);
  job.warn_of_outward_links();
  if (feed.excluded != 0)
    say("entries that --exclude leaves out: " + std::to_string(feed.excluded));
  if (!admit_list(job, sum.count(), force)) return;
  std::erase_if(seal.roots,
                [&](const std::string& root) { return job.root.exclusions().cover(root, true); });
  seal.roots = joined_roots(std::move(seal.roots), feed.walk.walker.roots());
  sum.put_into(seal);
  write_seal(job, seal);
}

}  // namespace gpusign
