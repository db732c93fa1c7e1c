// Cuts a job's inputs into chunks of records, one input after another.
#pragma once

#include "cli/job/inputs.h"
#include "cli/job/pipeline.h"

namespace gpusign {

// Where a chunk lies among the inputs.
struct ChunkPlace {
  size_t input = 0;
  std::shared_ptr<OpenInput> keeps_open;
  uint64_t bytes_to_follow = 0;  // A guess, unless every input is a plain file.
  // The fractions of all input that come before it, and with it. Unknown if there is a stream.
  std::optional<double> start;
  std::optional<double> reach;
};

class RecordFeed {
 public:
  explicit RecordFeed(std::span<Input> own);

  // Cuts the next chunk; nothing at the end. Only one thread at a time may call it.
  std::optional<ChunkPlace> cut(Chunk& chunk, Turn& turn);

  // Sizes later chunks by how many batches this one filled. Thread-safe, as is cancel().
  void adapt(const Chunk& chunk, double batches);
  void cancel() { open_.cancel(); }

  const std::span<Input> inputs;

 private:
  ChunkPlace place_of(const Chunk& chunk);

  CurrentInput<OpenInput> open_;
  size_t input_ = 0;
  std::atomic<size_t> chunk_bytes_;
  bool has_stream_ = false;
  uint64_t total_bytes_ = 0;
  uint64_t unopened_bytes_ = 0;
  uint64_t bytes_cut_ = 0;
  double fraction_cut_ = 0;
};

}  // namespace gpusign
