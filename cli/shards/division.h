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

class Division {
 public:
  // An empty file counts as one byte, so that it too falls to one shard.
  static uint64_t weight_of(uint64_t size) { return std::max<uint64_t>(size, 1); }

  static Division whole() { return {0, UINT64_MAX}; }
  Division(const ShardNote& shard, uint64_t total_weight);

  // The bytes of all earlier shards, and of all later ones. Ask before the first narrow().
  [[nodiscard]] Division earlier() const { return {0, begin_}; }
  [[nodiscard]] Division later() const { return {end_, UINT64_MAX}; }
  [[nodiscard]] uint64_t weight() const { return end_ - begin_; }

  // Sets the next file's part and size, or returns false if none of it belongs to this shard.
  bool narrow(Input& file);

 private:
  Division(uint64_t begin, uint64_t end) : begin_(begin), end_(end) {}

  const uint64_t begin_;
  const uint64_t end_;
  uint64_t offset_ = 0;
};

// Tells inputs apart without reading much of them: by every file's size, and by samples.
class InputSampler {
 public:
  explicit InputSampler(uint64_t total_weight) : total_(total_weight) {}

  // Adds the next file. `open` is called only if it holds a sample, and may give no descriptor.
  void add(uint64_t size, const std::function<Descriptor()>& open);
  std::string hex() { return digest_.hex(); }

 private:
  [[nodiscard]] uint64_t start_of(uint64_t sample) const;

  const uint64_t total_;
  uint64_t offset_ = 0;
  JobDigest digest_;
};

// Holds the streams among `inputs`, and describes them all in the note. Returns their weight.
uint64_t describe_inputs(std::span<Input> inputs, ShardNote& note);

}  // namespace gpusign
