// Decides whether some files are all the shards of one job.
#pragma once

#include "cli/shards/shard_reader.h"

namespace gpusign {

// Reads every input to its end, and gives the shards in order. Throws UsageError, which names the
// shard and the next step, if one is damaged, foreign, repeated or missing.
std::vector<ShardFile> gather_shards(std::span<Input> inputs, unsigned workers);

}  // namespace gpusign
