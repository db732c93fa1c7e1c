// One run of a bulk command, from its checked inputs to its committed output and its summary.
#pragma once

#include "cli/job/engines.h"
#include "cli/job/inputs.h"
#include "cli/job/outputs.h"
#include "cli/job/page.h"
#include "cli/job/summary.h"
#include "cli/keys/key_set.h"
#include "cli/keys/keyring.h"
#include "cli/output/block_output.h"

namespace gpusign {

// What the workers of one command share. Any thread may call keep_private() and new_page(); the
// rest needs the pipeline's turn.
class Job {
 public:
  // Throws UsageError as Outputs does. No file changes before finish().
  Job(const JobKind& job_kind, JobOptions given, const Keyring& keyring, std::vector<Input> checked,
      const KeySet* key_set = nullptr);

  [[nodiscard]] Page new_page() const { return {kind, options, format}; }

  // Shows the page's errors, writes its lines and adds its counts. With `may_defer`, what it
  // returns is the rest of the write, which needs no turn.
  UnfinishedWrite write(Page& page, bool may_defer = false);
  // Filling a file from several threads takes more CPU time, which few cores cannot spare.
  [[nodiscard]] bool defers_writes() const { return options.threads >= 6; }

  // The output gets mode 0600 before the page that is being filled reaches it.
  void keep_private() { wants_private_ = true; }
  [[nodiscard]] bool is_private() const { return is_private_; }

  // The output is left as it was, the exit status is at least `least`, and finish() says `why`.
  void withhold_output(std::string why, Exit least = Exit::kBadInput);
  void withhold_as_empty(const std::string& where);

  // Whether that was called, or nothing was counted and that is an error.
  [[nodiscard]] bool withholds_output() const;

  // Commits the output, bad records and all, and gives the summary. `where` names the input, in
  // case it had no records. By default that is its own name, if there is only one.
  Exit finish(const std::string& where = {});

  const JobKind kind;
  const JobOptions options;
  const KeySet* const keys;
  std::vector<Input> inputs;
  OutputFormat format;
  Outputs outputs;
  JobEngine engine;
  Summary summary;
  std::unique_ptr<BlockOutput> destination;  // It may be replaced before the first page.
  std::string part_name;  // Set if this is only part of a job, which may well have no records.

 private:
  KeyCipher& cipher_;
  std::string withheld_;
  std::atomic<bool> wants_private_ = false;
  bool is_private_ = false;
};

}  // namespace gpusign
