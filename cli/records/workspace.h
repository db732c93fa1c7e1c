// One worker's buffers, and the steps that need no other worker.
#pragma once

#include "cli/job/sequencer.h"
#include "cli/records/record_worker.h"

namespace gpusign {

class Workspace {
 public:
  Workspace(std::unique_ptr<Handler> handler, OutputFormat format)
      : handler_(std::move(handler)), writer_(format) {}

  Chunk& chunk() { return chunk_; }
  Batch& batch() { return batch_; }
  Handler& handler() { return *handler_; }

  // Parses the chunk's next records into a fresh batch. True if that left some for another batch.
  bool fill();
  [[nodiscard]] size_t records() const { return entries_.size(); }
  // Whether the last fill() met a record, if only a shard's bare note.
  [[nodiscard]] bool has_read_any() const { return has_read_any_; }

  // 1 for a batch at its limit.
  [[nodiscard]] double fullness() const;

  // Renders the batch and adds its records to `tally`. `start` counts the records before this
  // batch, and the positions before its chunk.
  Block render(const Input& input, Extent start, Tally& tally);
  // The first kMaxErrorsShown of the batch that was rendered.
  [[nodiscard]] std::span<const Entry* const> errors() const { return errors_; }

 private:
  // The vectors behind an entry's spans move as they grow, so render() makes the spans from these.
  struct Shape {
    uint64_t position;
    size_t members;
    size_t items;
  };

  void take_record();

  std::unique_ptr<Handler> handler_;
  Chunk chunk_;
  Batch batch_;
  BlockWriter writer_;

  Record record_;
  bool has_read_any_ = false;
  bool record_waits_ = false;  // It has been parsed, and the last batch had no room for it.

  std::vector<Entry> entries_;
  std::vector<Shape> shapes_;
  std::vector<Member> members_;
  std::vector<const Entry*> errors_;
  size_t member_bytes_ = 0;
  size_t growth_bytes_ = 0;
};

}  // namespace gpusign
