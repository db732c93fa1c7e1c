#include "cli/records/record_feed.h"

#include "cli/records/record_batch.h"

namespace gpusign {
namespace {

// Nothing is known about the records at first, so chunks start small.
constexpr size_t kFirstChunkBytes = size_t{32} << 10;
constexpr size_t kMinChunkBytes = size_t{1} << 10;
// The largest target: 8 MiB of pinned memory, less room to end the last record. Chunks get this
// large on the fast path, whose records take no bytes of a batch.
constexpr size_t kMaxChunkBytes = kMaxBatchBytes - (size_t{64} << 10);
// Only a huge record makes a chunk this large. Every worker holding one would take gigabytes.
constexpr size_t kHugeChunkBytes = kMaxBatchBytes * 3 / 2;

}  // namespace

RecordFeed::RecordFeed(std::span<Input> own) : inputs(own), chunk_bytes_(kFirstChunkBytes) {
  for (const Input& input : inputs) {
    total_bytes_ += input.size;
    has_stream_ |= input.is_stream();
  }
  unopened_bytes_ = total_bytes_;
}

std::optional<ChunkPlace> RecordFeed::cut(Chunk& chunk, Turn& turn) {
  for (; input_ < inputs.size(); ++input_) {
    Input& input = inputs[input_];
    if (!open_.get()) {
      // Nothing can interrupt the wait for a pipe's first bytes, so no work may be left to fail.
      if (!input.identity) turn.await();
      open_.set(std::make_shared<OpenInput>(input));
      unopened_bytes_ -= input.size;
    }
    if (open_.get()->reader().cut(chunk, chunk_bytes_)) {
      ChunkPlace place = place_of(chunk);
      turn.is_last = place.bytes_to_follow == 0;
      turn.is_huge = chunk.size() > kHugeChunkBytes;
      return place;
    }
    input.cut_short = open_.get()->reader().cut_short();
    open_.set(nullptr);
  }
  return std::nullopt;
}

ChunkPlace RecordFeed::place_of(const Chunk& chunk) {
  const Reader& reader = open_.get()->reader();
  const std::optional<double> read = reader.fraction_read();
  const double unread = (1 - read.value_or(1)) * static_cast<double>(inputs[input_].size);
  // A stream is taken to be half done. A zstd file has at least its unread bytes to come.
  const uint64_t guess = std::max(bytes_cut_, static_cast<uint64_t>(unread));
  ChunkPlace place = {
      input_, open_.get(), reader.bytes_left().value_or(guess) + unopened_bytes_, {}, {}};
  bytes_cut_ += chunk.size();
  if (has_stream_ || !read || total_bytes_ == 0) return place;
  const double left = static_cast<double>(unopened_bytes_) + unread;
  place.start = std::exchange(fraction_cut_, 1 - left / static_cast<double>(total_bytes_));
  place.reach = fraction_cut_;
  return place;
}

// Aims at half a batch, because the batches of one chunk cannot overlap.
void RecordFeed::adapt(const Chunk& chunk, double batches) {
  const double ideal = static_cast<double>(chunk.size()) / 2 / std::max(batches, 1e-6);
  const size_t ceiling = std::min(4 * chunk_bytes_, kMaxChunkBytes);
  chunk_bytes_ = std::clamp(static_cast<size_t>(ideal), kMinChunkBytes, ceiling);
}

}  // namespace gpusign
