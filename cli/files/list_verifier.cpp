#include "cli/files/list_verifier.h"

#include "cli/system/staged_file.h"
#include "cli/terminal/diagnostics.h"

namespace gpusign {
namespace {

constexpr size_t kVerdictsOnPage = 1024;

class Verifier : public Comparer {
 public:
  using Comparer::Comparer;

 private:
  void render(const std::string& path, const Comparison& comparison, uint64_t number) override {
    add_file_verdict(page_, path, number, comparison);
  }
};

// The verdicts on a list that has flaws. No file is looked at, but the entries whose own signatures
// fail show where the list was changed.
void condemn(FileJob& job, CheckedList& list) {
  Page page = job.new_page();
  uint64_t number = 0;
  for (ListedFile file; list.entries.pop(file);) {
    if (file.signer != ListedFile::kBadSignature) continue;
    add_file_verdict(page, file.path, ++number, {Reason::kBadSignature});
    if (number % kVerdictsOnPage != 0) continue;
    job.write(page);
    page.begin();
  }
  for (const Failure& flaw : list.flaws) {
    page.add_verdict("", ++number, "", flaw);
    if (!flaw.is_error()) page.errors.push_back(flaw.detail);
  }
  job.write(page);
}

void hint_at_detached(const FileJob& job, const CheckedList& list) {
  const std::string& path = job.inputs.front().path;
  if (list.flaws.front().reason != Reason::kMalformed) return;
  if (job.is_signature_name(path) || identity_of(path + job.suffix)) {
    say("hint: to check a file against its " + job.suffix + ", give --detached and the file");
  }
}

void hint_at_root(const FileJob& job, const std::string& root_name) {
  const std::string beside = directory_of(job.inputs.front().path);
  const bool is_elsewhere = job.locate(beside, "") != "";
  say("hint: none of the listed files is in " + quote_path(root_name) +
      "; give the directory that was signed with -C" +
      (is_elsewhere && job.inputs.front().identity ? ", such as " + quote_path(beside) : ""));
}

}  // namespace

void verify_list(FileJob& job, std::vector<std::string> paths, Leniency leniency,
                 const std::string& root_name) {
  const bool whole = paths.empty();
  if (whole) paths.emplace_back();
  const PathSet selection(std::move(paths));
  job.selection->choose_in_list(selection);
  CheckedList list = check_list(job, selection);
  if (!list.flaws.empty()) {
    if (job.selection->condemns(list, selection)) condemn(job, list);
    hint_at_detached(job, list);
    return;
  }

  job.root.set_terms(list.seal.terms);
  const uint64_t listed = list.entries.size();
  ListFeed feed(job, list, whole ? nullptr : &selection, leniency);
  if (whole && !leniency.allows_added) feed.warn_if_partial(root_name);
  run_pipeline<Verifier>(job.engine.workers(), job, feed, selection);
  job.warn_of_outward_links();

  const Tally& tally = job.summary.tally;
  const bool found_none =
      tally.records() == tally.count(Reason::kMissing) + tally.count(Reason::kAdded);
  if (listed != 0 && listed == list.seal.count && found_none) hint_at_root(job, root_name);
}

}  // namespace gpusign
