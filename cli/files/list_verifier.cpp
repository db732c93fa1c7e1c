#include "cli/files/list_verifier.h"

#include "cli/files/list_checker.h"
#include "cli/job/pipeline.h"
#include "cli/terminal/diagnostics.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

constexpr size_t kChunkFiles = 1024;

// Merges the list with a walk of the places where a file could have been added. Both are in order.
class ListFeed {
 public:
  ListFeed(FileJob& job, CheckedList& list, const PathSet& searched)
      : job_(job),
        list_(list),
        unmatched_(std::move(list.unmatched)),
        list_path_(job.locate(job.inputs.front().path, "/dev/stdin")),
        walker_(job.walk(searched)),
        has_listed_(list.pop(listed_)),
        has_walked_(walker_.next(walked_)) {}

  // The next path that gets a verdict. Its probe is wanted unless the `reason` is already settled.
  bool next(Probe& probe, Reason& reason) {
    while (has_walked_ && (!has_listed_ || path_precedes(walked_.path, listed_.path))) {
      reason = judge_unlisted(walked_);
      probe = {std::move(walked_), false};
      has_walked_ = walker_.next(walked_);
      if (reason != Reason::kNone) return true;
    }
    if (!has_listed_) return false;
    reason = judge_signature(listed_);
    probe = {Node(listed_.path), reason == Reason::kNone, listed_.content};
    if (has_walked_ && walked_.path == listed_.path) {
      probe.node = std::move(walked_);
      has_walked_ = walker_.next(walked_);
    }
    has_listed_ = list_.pop(listed_);
    return true;
  }

  uint64_t verdicts = 0;

 private:
  [[nodiscard]] Reason judge_signature(const ListedFile& file) const {
    if (file.signer == list_.signer) return Reason::kNone;
    return file.signer == ListedFile::kUntrusted ? Reason::kUntrustedKey : Reason::kBadSignature;
  }

  // kNone if it gets no verdict.
  [[nodiscard]] Reason judge_unlisted(const Node& node) const {
    if (job_.is_output(node.path) || node.path == list_path_ || !job_.range.contains(node.path)) {
      return Reason::kNone;
    }
    if (node.kind == NodeKind::kUnreadable) return node.reason;
    if (node.kind != NodeKind::kAbsent) return Reason::kAdded;
    // A root that is gone shows in its entries. A PATH that is nowhere must not pass in silence.
    return unmatched_.contains(node.path) ? Reason::kMissing : Reason::kNone;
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

class Comparer : public Worker {
 public:
  Comparer(FileJob& job, ListFeed& feed, const CheckedList& list, const PathSet& selection)
      : job_(job), feed_(feed), list_(list), selection_(selection), page_(job.new_page()) {}

  bool cut(Turn& /*turn*/) override {
    probes_.clear();
    reasons_.clear();
    size_t bytes = 0;
    Reason reason = Reason::kNone;
    for (Probe probe;
         probes_.size() < kChunkFiles && bytes < kMaxChunkPathBytes && feed_.next(probe, reason);) {
      bytes += probe.node.path.size();
      probes_.push_back(std::exchange(probe, Probe()));
      reasons_.push_back(reason);
    }
    verdicts_before_ = std::exchange(feed_.verdicts, feed_.verdicts + probes_.size());
    page_.reach = fraction_done(feed_.verdicts, list_.entries_left);
    return !probes_.empty();
  }

  void work(Turn& /*turn*/) override {
    page_.begin();
    measure(job_.root, job_.engine.pool(), list_.seal.entries.hash, selection_, probes_);
    for (size_t i = 0; i < probes_.size(); ++i) {
      const Probe& probe = probes_[i];
      const Failure failure = {probe.wanted ? compare(probe) : reasons_[i]};
      add_file_verdict(page_, probe.node.path, verdicts_before_ + i + 1,
                       failure.is_error() ? probe.node.failure() : failure);
    }
    page_.finish();
  }

  void write() override {
    job_.count_outward_links(probes_);
    job_.write(page_);
  }

 private:
  FileJob& job_;
  ListFeed& feed_;
  const CheckedList& list_;
  const PathSet& selection_;
  std::vector<Probe> probes_;
  std::vector<Reason> reasons_;
  uint64_t verdicts_before_ = 0;
  Page page_;
};

// The verdicts on a list that has flaws. No file is looked at, but the entries whose own signatures
// fail show where the list was changed.
void condemn(FileJob& job, CheckedList& list) {
  Page page = job.new_page();
  uint64_t number = 0;
  for (ListedFile file; list.pop(file);) {
    if (file.signer != ListedFile::kBadSignature) continue;
    add_file_verdict(page, file.path, ++number, {Reason::kBadSignature});
    if (number % kChunkFiles != 0) continue;
    job.write(page);
    page.begin();
  }
  for (const Failure& flaw : list.flaws) {
    page.add_verdict("", ++number, "", flaw);
    if (!flaw.is_error()) page.errors.push_back(flaw.detail);
  }
  job.write(page);
}

}  // namespace

void verify_list(FileJob& job, std::vector<std::string> paths, bool allow_added,
                 const std::string& root_name) {
  const bool whole = paths.empty();
  if (whole) paths.emplace_back();
  const PathSet selection(std::move(paths));
  job.selection->choose_in_list(selection);
  CheckedList list = check_list(job, selection);
  if (!list.flaws.empty()) {
    if (job.selection->condemns(list, selection)) condemn(job, list);
    return;
  }

  // Where a file that the list lacks gets a verdict.
  PathSet searched = whole ? PathSet(list.seal.roots) : selection;
  if (allow_added) searched = whole ? PathSet() : PathSet(list.unmatched);
  ListFeed feed(job, list, searched);
  if (whole && !allow_added && !searched.contains("")) {
    say("warning: the list was made for some paths only, and does not cover the rest of " +
        quote_path(root_name) + "; add the PATH . to check all of it");
  }
  run_pipeline<Comparer>(job.engine.workers(), job, feed, list, selection);
  job.warn_of_outward_links();
}

}  // namespace gpusign
