// Selects a shard's part of each kind of job. The jobs themselves know nothing of shards.
#pragma once

#include "cli/certs/verification.h"
#include "cli/files/file_job.h"
#include "cli/records/handler.h"
#include "cli/shards/shard_writer.h"

namespace gpusign {

// Select a shard's part of a job's input, in place of the whole.
void run_record_shard(ShardWriter& shard, const HandlerFactory& make_handler);
void run_certificate_shard(ShardWriter& shard, certs::Verification& verification);

// A job on files asks its selection as it goes. This gives it the shard's, if there is one.
void select_shard_of_files(ShardWriter* shard, FileJob& job);

}  // namespace gpusign
