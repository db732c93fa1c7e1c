#include "cli/files/list_comparer.h"

#include "cli/files/measure.h"
#include "cli/terminal/diagnostics.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

constexpr size_t kChunkFiles = 1024;

// Where a file that the list lacks gets a verdict.
PathSet places_to_search(const CheckedList& list, const PathSet* selection, bool allows_added) {
  if (selection == nullptr) return allows_added ? PathSet() : PathSet(list.seal.roots);
  return allows_added ? PathSet(list.unmatched) : *selection;
}

Reason compare(const Probe& probe) {
  if (probe.node.kind == NodeKind::kAbsent) return Reason::kMissing;
  if (probe.node.kind == NodeKind::kUnreadable) return probe.node.reason;
  const bool is_same = probe.has_content() && probe.expected.value().describes(probe.found);
  return is_same ? Reason::kNone : Reason::kModified;
}

}  // namespace

ListFeed::ListFeed(FileJob& job, CheckedList& checked, const PathSet* selection, Leniency leniency)
    : list(checked),
      searched(places_to_search(list, selection, leniency.allows_added)),
      job_(job),
      entries_(checked.entries),
      ignores_missing_(leniency.ignores_missing),
      unmatched_(list.unmatched),
      list_paths_(job.paths_of_list()),
      cursor_(job.root),
      walker_(job.walk(searched)),
      has_listed_(entries_.pop(listed_)),
      has_walked_(walker_.next(walked_)) {}

void ListFeed::warn_if_partial(const std::string& root_name) const {
  if (searched.contains("")) return;
  say("warning: the list was made for some paths only, and does not cover the rest of " +
      quote_path(root_name) + "; add the PATH . to check all of it");
}

bool ListFeed::next(Probe& probe, Comparison& comparison) {
  while (next_of_any(probe, comparison)) {
    if (!ignores_missing_ || !probe.wanted || !is_ignored(probe)) return true;
  }
  return false;
}

bool ListFeed::next_of_any(Probe& probe, Comparison& comparison) {
  while (has_walked_ && (!has_listed_ || path_precedes(walked_.path, listed_.path))) {
    comparison = {{judge_unlisted(walked_)}, {}};
    probe = {std::move(walked_), false};
    has_walked_ = walker_.next(walked_);
    if (!comparison.ok()) return true;
  }
  if (!has_listed_) return false;
  comparison.fail(judge_signature(listed_));
  const bool is_walked = has_walked_ && walked_.path == listed_.path;
  probe = {is_walked ? std::move(walked_) : Node(listed_.path), comparison.ok(), listed_.content};
  if (is_walked) has_walked_ = walker_.next(walked_);
  comparison.listed = std::move(listed_);
  has_listed_ = entries_.pop(listed_);
  return true;
}

// An unchanged directory is no sign that anything was downloaded, so it too gets no verdict. A path
// that is cut off does get one: a link in its way may lead to other content.
bool ListFeed::is_ignored(Probe& probe) {
  Node& node = probe.node;
  cursor_.look(node);
  if (node.kind == NodeKind::kLink) return job_.root.terms().follows_links;
  if (node.kind == NodeKind::kDirectory) measure_directory(cursor_, probe);
  return (node.kind == NodeKind::kAbsent && !node.is_cut_off) ||
         (node.kind == NodeKind::kDirectory && compare(probe) == Reason::kNone);
}

Reason ListFeed::judge_signature(const ListedFile& file) const {
  if (!list.signer || file.signer == list.signer) return Reason::kNone;
  return file.signer == ListedFile::kUntrusted ? Reason::kUntrustedKey : Reason::kBadSignature;
}

// kNone if it gets no verdict.
Reason ListFeed::judge_unlisted(const Node& node) const {
  if (job_.is_output(node.path) || list_paths_.contains(node.path) ||
      !job_.range.contains(node.path)) {
    return Reason::kNone;
  }
  if (node.kind == NodeKind::kUnreadable) return node.reason;
  if (node.kind != NodeKind::kAbsent) return Reason::kAdded;
  // A root that is gone shows in its entries. A PATH that is nowhere must not pass in silence.
  return unmatched_.contains(node.path) ? Reason::kMissing : Reason::kNone;
}

bool Comparer::cut(Turn& /*turn*/) {
  size_t bytes = 0;
  while (probes_.size() < kChunkFiles && bytes < kMaxChunkPathBytes) {
    if (!feed_.next(probes_.emplace_back(), comparisons_.emplace_back())) {
      probes_.pop_back();
      comparisons_.pop_back();
      break;
    }
    bytes += probes_.back().node.path.size() + comparisons_.back().listed.line.size();
  }
  verdicts_before_ = std::exchange(feed_.verdicts, feed_.verdicts + probes_.size());
  entries_ahead_ = feed_.list.entries.size();
  page_.reach = fraction_done(feed_.verdicts, entries_ahead_);
  return !probes_.empty();
}

void Comparer::work(Turn& /*turn*/) {
  page_.begin();
  measure(job_, feed_.list.seal.hash, selection_, probes_, page_.tally, entries_ahead_);
  for (size_t i = 0; i < probes_.size(); ++i) {
    const Probe& probe = probes_[i];
    Comparison& comparison = comparisons_[i];
    if (probe.wanted) comparison.reason = compare(probe);
    if (comparison.is_error()) comparison.fail(probe.node.failure());
    render(probe.node.path, comparison, verdicts_before_ + i + 1);
  }
  page_.finish();
}

void Comparer::write() {
  job_.count_outward_links(probes_);
  job_.write(page_);
}

// The next cut, which is serial, then has nothing to free.
void Comparer::finish_write() {
  probes_.clear();
  comparisons_.clear();
}

}  // namespace gpusign
