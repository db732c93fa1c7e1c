// What every bulk command shares, whatever it reads: safe outputs, the engine, the tally, progress
// and the summary.
#pragma once

#include <chrono>

#include "cli/job/inputs.h"
#include "cli/job/options.h"
#include "cli/job/report.h"
#include "cli/keys/key_set.h"
#include "cli/shards/shard_writer.h"
#include "cli/terminal/progress.h"
#include "formats/records/writer.h"
#include "gpu/api/engine.h"

namespace gpusign {

// More would add memory and no speed: few threads at a time can read or write.
inline constexpr unsigned kMaxWorkers = 20;

// --format, else the output's name.
OutputFormat output_format_of(const JobOptions& options);

// For a stateful key.
std::string why_not_sharded(const Key& key);

// Members that are not const are for one thread at a time.
class Run {
 public:
  // Throws UsageError for an output that is one of `inputs`, one of `keys`, a key of the keyring or
  // the other output. No file changes before finish(). `inputs` must last until then.
  Run(JobKind kind, const JobOptions& options, std::span<const Input> inputs,
      const KeySet* keys = nullptr, Format format = Format::kJsonl);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  OutputFile& output() { return *output_; }
  // Null unless there is --shard. All of a shard's output goes through it.
  ShardWriter* shard() { return shard_.get(); }
  // For JSONL. `bytes` are the `lines` themselves, or a zstd frame of them.
  void write_lines(std::string_view lines, std::string_view bytes);
  // The files that the output and the report will replace.
  [[nodiscard]] std::span<const FileIdentity> targets() const { return targets_; }
  // Where the output and the report lie while they are written, if anywhere.
  [[nodiscard]] std::vector<std::string> temporary_names() const;
  // Throws UsageError if the output is a terminal.
  void expect_binary_output() const;

  // The engine that --backend asks for, and its threads. Each starts at the first call.
  Engine& engine();
  WorkerPool& pool() { return context().pool; }
  // How many threads it takes to keep that engine busy, if it has been started.
  [[nodiscard]] unsigned workers() const;

  // Only the first kMaxErrorsShown reach standard error, unless the kind shows all.
  void show_error(const std::string& detail);
  // Adds to the tally, and shows progress.
  void count(const Tally& more);
  // The same apart, for work that reaches the tally late.
  void add(const Tally& more) { report_.tally.add(more); }
  void show_progress(uint64_t done, std::optional<double> fraction);
  [[nodiscard]] const Tally& tally() const { return report_.tally; }
  // How much of the job is done with the next count, if that is known.
  void reach(std::optional<double> fraction) { progress_->reach(fraction); }
  // Progress counts something else from here on; by default, what the run itself counts.
  void begin_stage(std::string_view noun = {}) {
    progress_->begin_stage(noun.empty() ? report_.kind.noun : noun);
  }
  void clear_progress() { progress_->clear(); }
  // For work that had to come before the run.
  void count_time_from(std::chrono::steady_clock::time_point start) { started_ = start; }
  // For a failure that is not this run's to count.
  void exit_with_at_least(Exit status) {
    report_.exit_status = std::max(report_.exit_status, status);
  }

  // Whether nothing was counted, and that is an error. For a shard it is none.
  [[nodiscard]] bool lacks_records() const;

  // The output is left as it was, the exit status is at least 2, and finish() says `why`.
  void withhold_output(std::string why);
  void lack_records(const std::string& where);
  [[nodiscard]] bool withholds_output() const { return !withheld_.empty() || lacks_records(); }

  // For a shard: a failure that bears on more than its own records. See ShardNote::failure.
  void note_failure(const std::string& what, Exit status = Exit::kBadInput);

  // Commits the output and gives the summary. If lacks_records(), it leaves the output as it was
  // and throws UsageError, which says that there were none in `where`.
  Exit finish(const std::string& where);

 private:
  using Clock = std::chrono::steady_clock;

  void open_output(std::unique_ptr<OutputFile>& file, const std::string& path, const KeySet* keys);
  void begin_shard(Shard shard, const KeySet* keys, Format format);
  EngineContext& context();

  const JobOptions& options_;
  const std::span<const Input> inputs_;
  Clock::time_point started_ = Clock::now();

  std::unique_ptr<OutputFile> output_;
  std::unique_ptr<OutputFile> report_file_;
  std::unique_ptr<ShardWriter> shard_;
  std::vector<FileIdentity> targets_;
  std::optional<EngineContext> context_;
  std::unique_ptr<Engine> engine_;

  Report report_;
  std::string withheld_;
  uint64_t errors_shown_ = 0;
  std::unique_ptr<Progress> progress_;
};

}  // namespace gpusign
