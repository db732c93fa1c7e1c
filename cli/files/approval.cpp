#include "cli/files/approval.h"

#include "cli/files/list_comparer.h"
#include "cli/files/list_signer.h"
#include "cli/files/named_paths.h"
#include "cli/terminal/diagnostics.h"

namespace gpusign {
namespace {

// Copies the lines of the entries that match, and reports every other path.
class Approver : public Comparer {
 public:
  Approver(FileJob& job, ListFeed& feed, const PathSet& selection, EntrySum& entries)
      : Comparer(job, feed, selection), entries_(entries) {}

  void write() override {
    for (const Comparison& comparison : comparisons_) {
      if (comparison.ok()) entries_.add(comparison.listed);
    }
    Comparer::write();
  }

 private:
  void render(const std::string& path, const Comparison& comparison, uint64_t /*number*/) override {
    page_.count(comparison);
    if (comparison.ok()) {
      page_.writer.add_lines(comparison.listed.line);
    } else if (!comparison.is_error()) {
      page_.errors.push_back(quote_path(path) + ": " + std::string(name_of(comparison.reason)));
    }
  }

  EntrySum& entries_;  // Only write() uses it.
};

void refuse_needless_seal(const FileJob& job, const CheckedList& list) {
  const std::string& name = job.inputs.front().name;
  if (std::ranges::any_of(list.seal_lines, [&](const FileSetLine& line) {
        return spells_fingerprint(line.key, job.signer().key.fingerprint);
      })) {
    throw UsageError(name + " already has a seal of this key");
  }
  if (list.seal_lines.size() == kMaxSeals) throw UsageError(name + " is at the limit of 64 seals");
}

}  // namespace

void add_seal(FileJob& job, bool searches_all, std::optional<uint64_t> serial,
              const std::string& root_name) {
  const PathSet all({""});
  job.selection->choose_in_list(all);
  job.demands.keeps_lines = true;
  CheckedList list = check_list(job, all);
  if (list.flaws.empty() && serial && serial != list.seal.terms.serial) {
    list.flaws.push_back({Reason::kStale, job.inputs.front().name + ": its serial is not " +
                                              std::to_string(*serial)});
  }
  if (!is_sound(job, list)) return;
  refuse_needless_seal(job, list);
  Seal seal = list.seal;
  seal.version = kFileSetVersion;
  warn_of_weak_terms(job, seal);
  if (!job.summary.list) {
    name_in_summary(job, seal, {});
    say("warning: no seal of the list is by a known key (see --old-key), so nothing vouches for "
        "its terms" +
        job.summary.list.value().words());
  }

  job.root.set_terms(seal.terms);
  ListFeed feed(job, list, searches_all ? &all : nullptr, {});
  refuse_replacing_inputs(job, feed.searched);
  feed.warn_if_partial(root_name);
  EntrySum entries;
  run_pipeline<Approver>(job.engine.workers(), job, feed, all, entries);
  job.warn_of_outward_links();
  if (job.summary.exit_status() != Exit::kOk) {
    job.withhold_output("the tree is not what the list says, so no seal is added", Exit::kInvalid);
    return;
  }
  std::string earlier;
  for (const FileSetLine& line : list.seal_lines) line.append_to(earlier);
  entries.put_into(seal);
  write_seal(job, seal, job.range.reaches_end() ? earlier : "");
}

}  // namespace gpusign
