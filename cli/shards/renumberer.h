// A shard counts its records, and the lines of its first input, from its own start. This turns both
// into what the whole job would have counted.
#pragma once

#include "cli/shards/shard_reader.h"

namespace gpusign {

class Renumberer {
 public:
  // Only verdicts have an `n` that is gpusign's.
  explicit Renumberer(bool verdicts) : verdicts_(verdicts) {}

  // For each shard in order.
  void begin(const ShardFile& shard);
  // The new values last until the next call.
  void apply(std::span<Member> members);

 private:
  void shift_number(Member& member);
  void shift_line(Member& member);

  const bool verdicts_;
  const ShardFile* shard_ = nullptr;
  uint64_t records_before_ = 0;
  // In the input that the shard begins in. If a shard stopped short of its end nobody counted
  // them, and a place is left as the shard gave it.
  std::optional<uint64_t> lines_before_ = 0;
  std::string clause_;  // What marks a line's number as the shard's own. Empty if none is.
  std::string number_;
  std::string detail_;
};

}  // namespace gpusign
