// What a job says about itself: errors and progress as it runs, and its counts at the end.
#pragma once

#include "cli/job/census.h"
#include "cli/job/list_facts.h"
#include "cli/job/options.h"
#include "cli/job/outcome.h"
#include "cli/terminal/progress.h"

namespace gpusign {

inline constexpr size_t kMaxErrorsShown = 20;

// A job's errors, progress and counts. It is not thread-safe.
class Summary {
 public:
  using Clock = std::chrono::steady_clock;

  Summary(const JobKind& kind, bool wants_progress)
      : progress(kind.noun, wants_progress), kind_(kind) {}

  // Prints an error. Only the first kMaxErrorsShown are shown, unless the job shows all.
  void show_error(const std::string& detail);
  void say_if_errors_were_hidden() const;

  // Raises the exit status, for a failure that is not in the tally.
  void exit_with_at_least(Exit status) { least_status_ = std::max(least_status_, status); }
  [[nodiscard]] Exit exit_status() const { return std::max(least_status_, tally.exit_status()); }

  // "3 records: 2 valid, 1 invalid (1 bad_signature), 0 errors; cpu, 0.01 s, 300 records/s"
  [[nodiscard]] std::string line(double seconds) const;
  [[nodiscard]] std::string json(double seconds) const;

  Tally tally;
  Census census;
  std::optional<ListFacts> list;
  Progress progress;
  Clock::time_point started = Clock::now();

 private:
  const JobKind kind_;
  Exit least_status_ = Exit::kOk;
  uint64_t errors_shown_ = 0;
};

}  // namespace gpusign
