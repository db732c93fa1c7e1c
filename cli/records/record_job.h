// A run of a command that streams records from manifests.
#pragma once

#include <atomic>

#include "cli/job/job.h"
#include "cli/output/block_output.h"
#include "cli/records/record_worker.h"

namespace gpusign {

class Job : private Destination {
 public:
  // Throws UsageError for an input that cannot be read, and for an output that is an input, one of
  // `keys` or the other output. A job with keys has an engine. No file changes before finish().
  Job(JobKind kind, const JobOptions& options, OutputFormat format, const KeySet* keys = nullptr);

  [[nodiscard]] std::span<const Input> inputs() const { return inputs_; }
  // The files that the output and the report will replace.
  [[nodiscard]] std::span<const FileIdentity> targets() const { return run_.targets(); }
  OutputFile& output() { return run_.output(); }
  // Null unless there is --shard.
  ShardWriter* shard() { return run_.shard(); }

  // The output gets mode 0600 before the block that is being rendered reaches it. Thread-safe.
  void keep_private() { wants_private_ = true; }

  // False if there were no records and that is an error.
  bool run(const HandlerFactory& make_handler);
  [[nodiscard]] const Tally& tally() const { return run_.tally(); }

  // Commits the output, bad records and all, and gives the summary.
  Exit finish();

 private:
  void show_error(const std::string& detail) override { run_.show_error(detail); }
  UnfinishedWrite write(const Block& block, const Tally& of_block) override;
  void reach(std::optional<double> fraction) override { run_.reach(fraction); }
  UnfinishedWrite write_block(const Block& block);
  void refuse_empty(std::span<const Input> inputs);
  void run_shard(ShardWriter& shard, PipelineOptions options);

  const OutputFormat format_;
  const bool has_engine_;
  const bool allows_empty_;
  std::vector<Input> inputs_;
  Run run_;
  FramedOutput framed_;

  std::atomic<bool> wants_private_{false};
  bool is_private_ = false;
};

}  // namespace gpusign
