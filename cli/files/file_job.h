// What the commands on files share: the root, the keys, the run, and a worker's part of its output.
#pragma once

#include "cli/files/commands.h"
#include "cli/files/measure.h"
#include "cli/job/batch_builder.h"
#include "cli/job/job.h"
#include "cli/shards/tree_division.h"
#include "formats/io/zstd_stream.h"

namespace gpusign {

class FileJob {
 public:
  // `inputs` are the lists that the command reads. Throws UsageError as Run does.
  FileJob(JobKind kind, const FileOptions& options, Need need, std::span<const Input> inputs);

  // Where the output and the report lie in the tree, under any name that they will have.
  [[nodiscard]] bool is_output(std::string_view path) const { return outputs_.contains(path); }
  [[nodiscard]] const std::vector<std::string>& outputs() const { return outputs_.paths(); }
  // The path in the tree of a file named on the command line. "-" stands for `standard`.
  [[nodiscard]] std::optional<std::string> locate(const std::string& name,
                                                  const char* standard) const;

  // A stateful key has one, so that its indices follow the order of the files.
  [[nodiscard]] unsigned signing_workers() const {
    return keys.given().front()->leaves != nullptr ? 1 : run.workers();
  }

  // Throws UsageError if a shard would write among `walked`, where the others would come upon it.
  void keep_shard_out_of(const PathSet& walked);
  // For a shard, sets `range` to its share of the tree.
  void divide(const PathSet& named, bool detached);

  // Every shard walks the whole tree, so each notes all that it cannot list.
  Walker walk(const PathSet& named);

  // For links that have been measured, in the order of the output.
  void count_stray_links(std::span<const Probe> probes);

  // Ends the output, and then the run.
  Exit finish(const std::string& where);

  const bool compressed;
  KeySet keys;
  const Root root;
  Run run;
  Engine& engine;
  WorkerPool& pool;
  PathRange range;  // The paths that are this run's to do.

 private:
  PathSet outputs_;
  uint64_t stray_links_ = 0;
  std::string first_stray_link_;
};

inline double fraction_done(uint64_t done, uint64_t ahead) {
  return static_cast<double>(done) / static_cast<double>(std::max<uint64_t>(done + ahead, 1));
}

// Chunks of paths end at this many bytes, so that long paths take no more memory than short ones.
inline constexpr size_t kMaxChunkPathBytes = size_t{1} << 20;

// Whether a list may be written. If not, the run is told why. `entries` are those that were signed.
bool admit_list(Run& run, uint64_t entries, bool force);

// The lines, errors and counts of one share of the work.
class Page {
 public:
  explicit Page(FileJob& job, bool failures_only = false)
      : job_(job), failures_only_(failures_only) {}

  // An outcome that gets no line. An error goes to standard error.
  void count(Reason reason, const std::string& detail = {});
  // With no path, it is a verdict on the list.
  void add_verdict(std::optional<std::string_view> path, uint64_t number, Reason reason,
                   const std::string& detail = {});

  // Compresses the text if need be, which can be done out of turn.
  void close();
  // Writes it all, and leaves the page empty.
  void deliver();

  std::string text;
  Tally tally;
  std::optional<double> reach;    // How much of the job is done with it.
  std::optional<uint64_t> shown;  // What progress counts, if that is not the tally.

 private:
  FileJob& job_;
  const bool failures_only_;
  std::vector<std::string> errors_;
  std::optional<Compressor> compressor_;
  std::optional<std::string_view> closed_;
};

// A batch of messages under known keys.
class KeyedBatch {
 public:
  explicit KeyedBatch(Operation operation) { batch_.operation = operation; }

  void clear();
  [[nodiscard]] size_t size() const { return batch_.items.size(); }
  // A `source` takes the place of the message.
  void add(const KnownKey& key, std::string_view message, std::string_view signature = {},
           MessageSource* source = nullptr);
  // Notes the back end in `tally`. An item is then kOk, kBadSignature or kUnreadable, unless it
  // has a refusal.
  void process(Engine& engine, uint64_t items_to_follow, Tally& tally);

  [[nodiscard]] Status status(size_t item) const { return batch_.items[item].status; }
  // Why a stateful key did not sign it, or null.
  [[nodiscard]] const std::string* refusal(size_t item) const {
    return keys_.why_no_leaf(batch_.items[item]);
  }
  [[nodiscard]] Bytes signature(size_t item) const {
    return batch_.output_at(batch_.items[item].signature);
  }

 private:
  Batch batch_;
  BatchKeys keys_;
};

}  // namespace gpusign
