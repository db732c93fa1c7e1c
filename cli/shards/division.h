// Divides a job's input among its shards. The files are laid end to end, and shard K of N takes the
// Kth of N equal stretches of their bytes. So the shards need no word from each other, and their
// outputs, one after another, are in input order.
#pragma once

#include "cli/job/inputs.h"
#include "cli/shards/job_digest.h"
#include "formats/shard/note.h"

namespace gpusign {

// A stream has no size to divide, and can be read only once. So this copies each to a temporary
// file, which its input then holds. Returns a digest of what was copied; empty if there was none.
// `read` takes each to its end, and may refuse it sooner.
using StreamReader = std::function<void(const Input& input, int fd, const Tap& copy)>;
void read_as_bytes(const Input& input, int fd, const Tap& copy);
std::string hold_streams(std::span<Input> inputs, const StreamReader& read = read_as_bytes);

// The failure of a shard that did not reach the end of its part, where the next one begins.
std::string stopped_in(const std::string& name, FilePart part);

class Division {
 public:
  // An empty file counts as one byte, so that it too falls to one shard.
  static uint64_t weight_of(uint64_t size) { return std::max<uint64_t>(size, 1); }

  static Division whole() { return {0, UINT64_MAX}; }
  Division(const ShardNote& shard, uint64_t total_weight);

  // Before the first next(): all that belongs to earlier shards, and to later ones.
  [[nodiscard]] Division earlier() const { return {0, begin_}; }
  [[nodiscard]] Division later() const { return {end_, UINT64_MAX}; }
  [[nodiscard]] uint64_t weight() const { return end_ - begin_; }

  // For each file in turn. Nothing if this shard has no part of it.
  std::optional<FilePart> next(uint64_t size);

 private:
  Division(uint64_t begin, uint64_t end) : begin_(begin), end_(end) {}

  const uint64_t begin_;
  const uint64_t end_;
  uint64_t offset_ = 0;
};

// Tells inputs apart without reading much of them: by every file's size, and by samples.
class Likeness {
 public:
  explicit Likeness(uint64_t total_weight) : total_(total_weight) {}

  // For each file in turn. `open` is called only if it has a sample, and may give no descriptor.
  void add(uint64_t size, const std::function<Descriptor()>& open);
  std::string hex() { return digest_.hex(); }

 private:
  [[nodiscard]] uint64_t start_of(uint64_t sample) const;

  const uint64_t total_;
  uint64_t offset_ = 0;
  JobDigest digest_;
};

// Holds the streams among `inputs`, and describes them all in the note.
void describe_inputs(std::span<Input> inputs, ShardNote& note);

// After describe_inputs(). Those of which the shard has a part, each with the size of that.
std::vector<Input> own_inputs(std::span<const Input> inputs, const ShardNote& shard);

}  // namespace gpusign
