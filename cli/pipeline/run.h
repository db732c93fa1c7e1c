// What every bulk command shares, whatever it reads: safe outputs, the engine, the tally, progress
// and the summary.
#pragma once

#include <chrono>

#include "cli/commands.h"
#include "cli/pipeline/inputs.h"
#include "cli/pipeline/key_set.h"
#include "cli/pipeline/report.h"
#include "formats/writer.h"
#include "gpu/engine.h"

namespace gpusign {

// --format, else the output's name.
OutputFormat output_format_of(const JobOptions& options);

// Members that are not const are for one thread at a time.
class Run {
 public:
  // Throws UsageError for an output that is one of `inputs`, one of `keys`, a key of the keyring or
  // the other output. No file changes before finish(). `inputs` must last until then.
  Run(JobKind kind, const JobOptions& options, std::span<const Input> inputs,
      const KeySet* keys = nullptr);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  OutputFile& output() { return *output_; }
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
  [[nodiscard]] const Tally& tally() const { return report_.tally; }
  void clear_progress();

  // Whether nothing was counted, and that is an error.
  [[nodiscard]] bool lacks_records() const;

  // Commits the output and gives the summary. If lacks_records(), it leaves the output as it was
  // and throws UsageError, which says that there were none in `where`.
  Exit finish(const std::string& where);

 private:
  using Clock = std::chrono::steady_clock;

  void open_output(std::unique_ptr<OutputFile>& file, const std::string& path, const KeySet* keys);
  EngineContext& context();

  const JobOptions& options_;
  const std::span<const Input> inputs_;
  const Clock::time_point started_ = Clock::now();

  std::unique_ptr<OutputFile> output_;
  std::unique_ptr<OutputFile> report_file_;
  std::vector<FileIdentity> targets_;
  std::optional<EngineContext> context_;
  std::unique_ptr<Engine> engine_;

  Report report_;
  uint64_t errors_shown_ = 0;
  Clock::time_point next_progress_ = Clock::time_point::max();
  bool progress_shown_ = false;
};

}  // namespace gpusign
