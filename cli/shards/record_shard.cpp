// A shard of records: its stretch of the inputs' bytes.
#include "cli/records/record_worker.h"
#include "cli/shards/division.h"
#include "cli/shards/shards.h"

namespace gpusign {

void run_record_shard(ShardWriter& shard, const HandlerFactory& make_handler) {
  Division division(shard.note, describe_inputs(shard.job.inputs, shard.note));
  std::vector<Input> own;
  for (Input input : shard.job.inputs) {
    if (division.narrow(input)) own.push_back(std::move(input));
  }
  run_records(shard.job, own, make_handler);
  shard.note.continues = true;  // Unless an input begins here.
  if (!own.empty()) shard.note_reading(own.front().origin, own.back());
}

}  // namespace gpusign
