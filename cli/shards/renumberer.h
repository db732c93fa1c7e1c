// A shard counts its records, and the lines of its first input, from its own start. This turns both
// into what the whole job would have counted.
#pragma once

#include "cli/shards/shard_reader.h"

namespace gpusign {

class Renumberer {
 public:
  // Only lines that are `verdicts` are renumbered: in a record, `n` is the user's own field.
  explicit Renumberer(bool verdicts) : verdicts_(verdicts) {}

  // Starts on the next shard.
  void begin(const ShardFile& shard);
  // The new values last until the next call.
  void apply(std::span<Member> members);

 private:
  void shift_number(Member& member);
  void shift_line(Member& member);

  const bool verdicts_;
  const ShardFile* shard_ = nullptr;
  uint64_t records_before_ = 0;
  // Lines that earlier shards read of the input in which this one begins. Unknown if one stopped
  // short of its end, and then a place is left as the shard gave it.
  std::optional<uint64_t> lines_before_ = 0;
  std::string clause_;  // What marks a line's number as the shard's own. Empty if none is.
  std::string number_;
  std::string detail_;
};

}  // namespace gpusign
