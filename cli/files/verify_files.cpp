// gpusign verify-files: compares a tree with a list, once the list's seal has been found good.
#include "cli/files/detached.h"
#include "cli/files/list_checker.h"
#include "cli/files/measure.h"
#include "cli/job/pipeline.h"
#include "cli/shards/job_digest.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

constexpr size_t kShareFiles = 1024;

// A path that gets a verdict. Its probe is wanted unless the reason is already settled.
struct Case {
  Probe probe;
  Reason reason = Reason::kNone;
};

// Merges the list with a walk of the places where a file could have been added. Both are in order.
class Merger {
 public:
  Merger(FileJob& job, CheckedList& list, const PathSet& searched,
         std::optional<std::string> list_path)
      : job_(job),
        list_(list),
        unmatched_(std::move(list.unmatched)),
        list_path_(std::move(list_path)),
        walker_(job.walk(searched)),
        has_listed_(list.entries.pop(listed_)),
        has_walked_(walker_.next(walked_)) {}

  bool next(Case& next) {
    while (has_walked_ && (!has_listed_ || path_precedes(walked_.path, listed_.path))) {
      const std::optional<Reason> reason = judge_unlisted(walked_);
      next = {{std::move(walked_), false}, reason.value_or(Reason::kNone)};
      has_walked_ = walker_.next(walked_);
      if (reason) return true;
    }
    if (!has_listed_) return false;

    const Reason reason = judge_signature(listed_);
    next = {{Node(listed_.path), reason == Reason::kNone, listed_.content}, reason};
    if (has_walked_ && walked_.path == listed_.path) {
      next.probe.node = std::move(walked_);
      has_walked_ = walker_.next(walked_);
    }
    has_listed_ = list_.entries.pop(listed_);
    return true;
  }

  [[nodiscard]] double fraction_taken() const {
    return fraction_done(verdicts, list_.entries.size());
  }

  uint64_t verdicts = 0;

 private:
  [[nodiscard]] Reason judge_signature(const ListedFile& file) const {
    if (file.signer == list_.signer) return Reason::kNone;
    return file.signer == ListedFile::kUntrusted ? Reason::kUntrustedKey : Reason::kBadSignature;
  }

  [[nodiscard]] std::optional<Reason> judge_unlisted(const Node& node) const {
    if (job_.is_output(node.path) || node.path == list_path_ || !job_.range.contains(node.path)) {
      return std::nullopt;
    }
    if (node.kind == NodeKind::kUnreadable) return node.reason;
    if (node.kind != NodeKind::kAbsent) return Reason::kAdded;
    // A root that is gone shows in its entries. A PATH that is nowhere must not pass in silence.
    return unmatched_.contains(node.path) ? std::optional(Reason::kMissing) : std::nullopt;
  }

  FileJob& job_;
  CheckedList& list_;
  const PathSet unmatched_;
  const std::optional<std::string> list_path_;
  Walker walker_;
  ListedFile listed_;
  Node walked_;
  bool has_listed_;
  bool has_walked_;
};

Reason compare(const Probe& probe) {
  if (probe.node.kind == NodeKind::kAbsent) return Reason::kMissing;
  if (probe.node.kind == NodeKind::kUnreadable) return probe.node.reason;
  return probe.has_content() && probe.found == probe.expected ? Reason::kNone : Reason::kModified;
}

class Comparer : public OrderedWorker {
 public:
  Comparer(FileJob& job, Merger& merger, HashKind hash, const PathSet& selection,
           bool failures_only)
      : job_(job), merger_(merger), hash_(hash), selection_(selection), page_(job, failures_only) {}

  bool take() override {
    probes_.clear();
    reasons_.clear();
    size_t bytes = 0;
    for (Case next;
         probes_.size() < kShareFiles && bytes < kMaxChunkPathBytes && merger_.next(next);) {
      bytes += next.probe.node.path.size();
      probes_.push_back(std::move(next.probe));
      reasons_.push_back(next.reason);
    }
    verdicts_before_ = std::exchange(merger_.verdicts, merger_.verdicts + probes_.size());
    page_.reach = merger_.fraction_taken();
    return !probes_.empty();
  }

  void work() override {
    measure(job_.root, job_.pool, hash_, selection_, probes_);
    for (size_t i = 0; i < probes_.size(); ++i) {
      const Probe& probe = probes_[i];
      const Reason reason = probe.wanted ? compare(probe) : reasons_[i];
      page_.add_verdict(probe.node.path, verdicts_before_ + i + 1, reason,
                        verdict_of(reason) == Verdict::kError ? probe.node.complaint() : "");
    }
    page_.close();
  }

  void deliver() override {
    job_.count_stray_links(probes_);
    page_.deliver();
  }

 private:
  FileJob& job_;
  Merger& merger_;
  const HashKind hash_;
  const PathSet& selection_;
  std::vector<Probe> probes_;
  std::vector<Reason> reasons_;
  uint64_t verdicts_before_ = 0;
  Page page_;
};

// No file is looked at. The entries whose own signatures fail show where the list was changed.
void condemn(FileJob& job, CheckedList& list) {
  Page page(job);
  uint64_t number = 0;
  for (ListedFile file; list.entries.pop(file);) {
    if (file.signer != ListedFile::kBadSignature) continue;
    page.add_verdict(file.path, ++number, Reason::kBadSignature);
    if (number % kShareFiles == 0) page.deliver();
  }
  for (const CheckedList::Flaw& flaw : list.flaws) {
    page.add_verdict(std::nullopt, ++number, flaw.reason, flaw.detail);
  }
  page.deliver();
}

// A list that is not sound cannot be divided by its paths, so the last shard speaks for them all.
void condemn_as_shard(FileJob& job, const ShardNote& shard, Input& input, const PathSet& selection,
                      CheckedList list) {
  if (shard.index == shard.count) {
    job.range = {};
    CheckedList whole = check_list(job, input, selection);
    if (whole.flaws.empty())
      throw UsageError(list.flaws.front().detail + ", but only at the first of two readings");
    list = std::move(whole);
    condemn(job, list);
  }
  Tally flaws;
  for (const CheckedList::Flaw& flaw : list.flaws) {
    flaws.add(flaw.reason);
    if (shard.index != shard.count) say(flaw.detail);
  }
  job.run.note_failure("the list is rejected as " + std::string(name_of(list.flaws.front().reason)),
                       flaws.exit_status());
}

void add_shard_options(ShardWriter& shard, const VerifyFilesOptions& options) {
  shard.add_option("--detached", options.detached);
  shard.add_option("--allow-added", options.allow_added);
  shard.add_option("--failures-only", options.failures_only);
}

void divide_by_list(FileJob& job, ShardNote& note, Input& list, const PathSet& selection) {
  job.range = divide_list(list, note);
  JobDigest digest;
  digest.add(note.input);
  for (const std::string& path : selection.paths()) digest.add(path);
  note.input = digest.hex();
}

// Where a file that the list lacks gets a verdict.
PathSet places_to_search(const VerifyFilesOptions& options, const CheckedList& list,
                         const PathSet& selection) {
  const bool whole = options.operands.size() == 1;
  if (whole) return options.allow_added ? PathSet() : PathSet(list.seal.roots);
  return options.allow_added ? PathSet(list.unmatched) : selection;
}

Exit verify_against_list(JobKind kind, const VerifyFilesOptions& options) {
  if (options.operands.empty()) {
    throw UsageError("SIGS is required, or - for stdin; see 'gpusign verify-files --help'");
  }
  std::vector<Input> inputs = check_inputs({options.operands.front()});
  FileJob job(kind, options, Need::kPublic, inputs);
  std::vector<std::string> paths = paths_beneath(job.root, std::span(options.operands).subspan(1));
  const bool whole = paths.empty();
  if (whole) paths.emplace_back();
  const PathSet selection(std::move(paths));

  ShardWriter* shard = job.run.shard();
  if (shard != nullptr) {
    add_shard_options(*shard, options);
    shard->add_option("PATH", !whole);
    divide_by_list(job, shard->note, inputs.front(), selection);
  }

  CheckedList list = check_list(job, inputs.front(), selection);
  if (list.flaws.empty()) {
    const PathSet searched = places_to_search(options, list, selection);
    job.keep_shard_out_of(searched);
    if (whole && !options.allow_added && !searched.contains("")) {
      say("warning: the list was made for some paths only, and does not cover the rest of " +
          quote_path(options.root) + "; add the PATH . to check all of it");
    }
    Merger merger(job, list, searched, job.locate(inputs.front().path, "/dev/stdin"));
    run_in_order(job.run.workers(), [&] {
      return std::make_unique<Comparer>(job, merger, list.seal.entries.hash, selection,
                                        options.failures_only);
    });
  } else if (shard != nullptr) {
    condemn_as_shard(job, shard->note, inputs.front(), selection, std::move(list));
  } else {
    condemn(job, list);
  }
  return job.finish(whole ? inputs.front().name : "the given paths");
}

}  // namespace

Exit run_verify_files(const VerifyFilesOptions& options) {
  const JobKind kind{"verify-files", "valid", true, "file"};
  if (!options.detached) return verify_against_list(kind, options);

  if (options.keys.empty()) {
    throw UsageError("--detached needs -k, since a signature file does not name its key");
  }
  FileJob job(kind, options, Need::kPublic, {});
  if (ShardWriter* shard = job.run.shard()) add_shard_options(*shard, options);
  verify_detached(job, options);
  return job.finish(options.operands.empty() ? quote_path(options.root) : "the given paths");
}

}  // namespace gpusign
