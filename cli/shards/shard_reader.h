// Reads one shard's output, for merge: once to find its note and check it, and again for its
// records.
#pragma once

#include <functional>

#include "cli/job/inputs.h"
#include "cli/job/outcome.h"
#include "formats/shard/note.h"

namespace gpusign {

struct ShardFile : ParsedShardNote {
  // "FILE (shard 2/4)"
  [[nodiscard]] std::string label() const;

  Input* input = nullptr;
  Tally tally;
  Tally last_resort;
  uint64_t lines = 0;     // Without a line that holds only the note.
  uint64_t checksum = 0;  // Of those.
  bool note_is_bare = false;
};

using RecordTaker = std::function<void(std::vector<Member>&)>;

// Throws UsageError at the first record that is damaged.
void for_each_record(const Input& input, Reader& reader, const RecordTaker& take);

// Throws UsageError, with the next step, unless the input is one whole shard.
ShardFile examine_shard(Input& input);

// Examines them all. Throws UsageError unless they are the shards of one job, each once. In order.
std::vector<ShardFile> gather_shards(std::span<Input> inputs, unsigned workers);

// Gives the members of each record, without the note. Throws UsageError, perhaps only after the
// last, if the file is no longer what was examined.
void read_shard(const ShardFile& shard, const RecordTaker& take);

}  // namespace gpusign
