// Wraps a job's output, and puts the shard's note into its last record.
#pragma once

#include "cli/job/inputs.h"
#include "cli/job/job.h"
#include "cli/job/outcome.h"
#include "formats/shard/note.h"

namespace gpusign {

// Part `index` of `count`, from 1.
struct Shard {
  uint32_t index;
  uint32_t count;
};

// "shard 2/4"
std::string name_of_shard(const ShardNote& note);

ShardNote::Counts counts_of(const Tally& tally);

// A note's counts as a tally. Nothing if they hold a reason that this release does not know.
std::optional<Tally> tally_of(const ShardNote::Counts& counts);

// An output that wraps a job's blocks as a shard, and ends with its note. Not thread-safe.
class ShardWriter : public BlockOutput {
 public:
  // An option that changes the output, and so must be the same in all shards; and if it was given.
  using Option = std::pair<std::string, bool>;

  // Makes `job` a shard, if there is one, and returns the writer that it then owns. Else null.
  // Throws UsageError for a stateful key.
  static ShardWriter* wrap(Job& job, std::optional<Shard> shard,
                           std::initializer_list<Option> options = {});

  explicit ShardWriter(Job& of) : BlockOutput(of.outputs.main(), of.format), job(of) {}

  // Adds to the note's `failure`, and sets the shard's exit status.
  void note_failure(const std::string& what, Exit status = Exit::kBadInput);

  // What merge needs in order to count lines. `last` is the last input that has a part here.
  void note_reading(uint64_t origin, const Input& last);

  // A block is held back until the next, since it may be the last.
  UnfinishedWrite write(const Block& block, bool may_defer) override;
  void close() override;

  Job& job;
  ShardNote note;
  // Makes the seal line that vouches for a file list's entries and the note's head.
  std::function<std::string(std::string_view head)> vouch;

 private:
  uint64_t failures_ = 0;
  uint64_t failures_checksum_ = 0;
  uint64_t checksum_ = 0;
  Block held_;  // Its views are of these two.
  Buffer held_bytes_;
  Buffer held_lines_;
};

}  // namespace gpusign
