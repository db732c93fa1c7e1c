// What a worker makes of one batch: records or verdicts, their counts, and errors to show.
#pragma once

#include <optional>
#include <vector>

#include "cli/job/options.h"
#include "cli/job/outcome.h"
#include "cli/job/summary.h"
#include "formats/records/writer.h"

namespace gpusign {

// One batch's output. A worker fills its own page, and gives it to Job::write() in its turn.
class Page {
 public:
  Page(const JobKind& kind, const JobOptions& options, OutputFormat format)
      : writer(format),
        failures_only_(options.failures_only),
        most_errors_(kind.shows_all_errors() ? SIZE_MAX : kMaxErrorsShown) {}

  // Empties it. An archive needs the count of the records on all earlier pages.
  void begin(uint64_t records_before = 0);

  // Adds to the tally, and keeps an error's detail for standard error.
  void count(const Failure& failure);

  [[nodiscard]] bool has_verdict_line(const Failure& failure) const {
    return !failures_only_ || !failure.ok();
  }

  // Counts, and writes {BEFORE"n":1,AFTER"verdict":…}. Both are members, each with its comma.
  void add_verdict(std::string_view before, uint64_t number, std::string_view after,
                   const Failure& failure);

  // The same for a valid record, whose `id` is a short JSON value or empty.
  void add_valid(std::string_view id, uint64_t number);

  // Keeps only the first `size` bytes of its JSONL. The counts and errors stay.
  void cut_lines(size_t size) {
    writer.cut_lines(size);
    block_.reset();
  }

  // Encodes and compresses, once. To call it before the turn keeps that work parallel.
  const Block& finish() { return block_ ? *block_ : block_.emplace(writer.finish()); }

  BlockWriter writer;
  Tally tally;
  std::vector<std::string> errors;
  std::optional<double> reach;    // The fraction of the job that is done with this page.
  std::optional<uint64_t> shown;  // What progress counts, if that is not the tally.

 private:
  // A verdict's line from "verdict" on.
  std::string_view spell_ending(const Failure& failure);

  const bool failures_only_;
  const size_t most_errors_;
  std::string ending_;
  std::optional<Block> block_;
};

}  // namespace gpusign
