// Writes a shard's output, and puts its note into the last record.
#pragma once

#include <functional>

#include "cli/job/options.h"
#include "cli/job/outcome.h"
#include "cli/output/block_output.h"
#include "formats/io/buffer.h"
#include "formats/records/writer.h"
#include "formats/shard/note.h"

namespace gpusign {

// "shard 2/4"
std::string name_of_shard(const ShardNote& note);

ShardNote::Counts counts_of(const Tally& tally);
// Nothing if there is a reason that this release does not know.
std::optional<Tally> tally_of(const ShardNote::Counts& counts);

// One thread at a time.
class ShardWriter {
 public:
  ShardWriter(OutputFile& output, OutputFormat format);

  // For an option that changes the output, and so must be the same in all shards.
  void add_option(std::string_view option, bool given = true);

  // Adds to the note's `failure`.
  void note_failure(const std::string& what);

  // It needs its `lines`. It is held back until the next, since it may be the last.
  void write(const Block& block);
  void finish(const Tally& tally);

  ShardNote note;
  // For a file list: makes the seal line that vouches for the note's head and the entries.
  std::function<std::string(std::string_view head)> vouch;

 private:
  FramedOutput output_;
  const OutputFormat format_;
  uint64_t failures_ = 0;
  uint64_t failures_checksum_ = 0;
  uint64_t checksum_ = 0;

  Block held_;  // Its views are of these two.
  Buffer held_bytes_;
  Buffer held_lines_;
};

}  // namespace gpusign
