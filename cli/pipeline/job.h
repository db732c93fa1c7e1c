// What the commands that stream records share: inputs, outputs, the engine and the summary.
#pragma once

#include <atomic>
#include <chrono>

#include "cli/commands.h"
#include "cli/pipeline/key_set.h"
#include "cli/pipeline/pipeline.h"
#include "cli/pipeline/report.h"

namespace gpusign {

// --format, else the output's name.
OutputFormat output_format_of(const JobOptions& options);

class Job : private Destination {
 public:
  // Throws UsageError for an input that cannot be read, and for an output that is an input, one of
  // `keys` or the other output. A job with keys has an engine. No file changes before finish().
  Job(JobKind kind, const JobOptions& options, OutputFormat format, const KeySet* keys = nullptr);
  ~Job() override;

  [[nodiscard]] std::span<const Input> inputs() const { return inputs_; }
  // The files that the output and the report will replace.
  [[nodiscard]] std::span<const FileIdentity> targets() const { return targets_; }
  OutputFile& output() { return *output_; }

  // The output gets mode 0600 before the block that is being rendered reaches it. Thread-safe.
  void keep_private() { wants_private_ = true; }

  // False if there were no records and that is an error.
  bool run(const HandlerFactory& make_handler);
  [[nodiscard]] const Tally& tally() const { return report_.tally; }

  // Commits the output, bad records and all, and gives the summary.
  Exit finish();

 private:
  using Clock = std::chrono::steady_clock;

  void open_output(std::optional<OutputFile>& file, const std::string& path);
  void refuse_overwriting(FileIdentity target, const std::string& name) const;
  std::unique_ptr<Engine> make_engine(EngineContext& context) const;
  [[nodiscard]] bool lacks_records() const;

  void show_error(const std::string& detail) override;
  void write(const Block& block, const Tally& so_far) override;
  void begin_output();
  void show_progress(uint64_t records);
  void clear_progress();

  const JobOptions& options_;
  const OutputFormat format_;
  const KeySet* const keys_;
  const Clock::time_point started_ = Clock::now();

  std::vector<Input> inputs_;
  std::optional<OutputFile> output_;
  std::optional<OutputFile> report_file_;
  std::vector<FileIdentity> targets_;
  Framer framer_;
  Report report_;

  bool output_begun_ = false;
  std::atomic<bool> wants_private_{false};
  bool is_private_ = false;
  Clock::time_point next_progress_ = Clock::time_point::max();
  bool progress_shown_ = false;
};

}  // namespace gpusign
