// Takes a chunk's records through a handler, a batch at a time: from parsing to the engine's items,
// and from its answers to a page.
#pragma once

#include "cli/job/inputs.h"
#include "cli/records/handler.h"

namespace gpusign {

// A batch ends with the record that reaches either limit.
inline constexpr size_t kMaxBatchRecords = 16384;
inline constexpr size_t kMaxBatchBytes = size_t{8} << 20;

class RecordBatch {
 public:
  // Without a `fast_path`, every record goes to the general parser and to the handler.
  RecordBatch(Chunk& chunk, Handler& handler, FastPath* fast_path)
      : chunk_(chunk), handler_(handler), fast_path_(fast_path) {}

  // Starts on a chunk that has just been cut.
  void begin_chunk() { look_ahead(); }
  // Whether the chunk has records that were in no batch yet.
  [[nodiscard]] bool has_more() const { return next_waits_; }

  // Replaces the batch by the chunk's next records.
  void fill();
  [[nodiscard]] size_t size() const { return shapes_.size(); }
  // 1 for a batch at its limit.
  [[nodiscard]] double fullness() const;
  BatchBuilder& builder() { return batch_; }

  // Once the engine has run. `before` has the records before this batch, and the positions before
  // its chunk.
  void render(Page& page, const Input& input, Extent before);

 private:
  // The vectors behind a record's spans move as they grow, so render() makes the spans from these.
  struct Shape {
    uint64_t position;
    uint32_t members;
    uint32_t items;
    uint32_t id_bytes;  // Of its `id` in ids_.
    bool is_fast;       // It then has one item, and no members or PendingRecord.
  };

  void look_ahead();
  [[nodiscard]] size_t count() const;
  [[nodiscard]] size_t bytes() const;
  bool take_plain();
  void take_record();

  Chunk& chunk_;
  Handler& handler_;
  FastPath* const fast_path_;

  // The record that has been looked at, and is in no batch yet: one of these two.
  Record next_;
  PlainRecord plain_;
  bool next_waits_ = false;
  bool next_is_plain_ = false;

  BatchBuilder batch_;
  std::vector<Shape> shapes_;
  std::vector<PendingRecord> records_;
  std::vector<Member> members_;
  Buffer ids_;  // The fast path's, copied because the text has left the cache by render().
  size_t member_bytes_ = 0;
  size_t growth_bytes_ = 0;
};

}  // namespace gpusign
