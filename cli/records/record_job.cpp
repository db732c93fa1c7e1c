#include "cli/records/record_job.h"

#include <utility>

#include "cli/shards/division.h"

namespace gpusign {
namespace {

// Filling a file from several threads takes more CPU time, which fewer workers cannot spare.
constexpr unsigned kManyWorkers = 8;

bool has_any_record(Input input) {
  input.part = {};
  OpenInput open(input);
  Chunk chunk;
  for (Record record; open.reader().cut(chunk, kMaxBatchBytes);) {
    if (!chunk.next(record)) continue;
    if (record.fault && record.fault->kind == Fault::kUnreadable) {
      throw UsageError(input.name + ": " + record.fault->detail);
    }
    return true;
  }
  return false;
}

}  // namespace

Job::Job(JobKind kind, const JobOptions& options, OutputFormat format, const KeySet* keys)
    : format_(format),
      has_engine_(keys != nullptr),
      allows_empty_(options.allow_empty),
      inputs_(check_inputs(options.inputs)),
      run_(kind, options, inputs_, keys, format.format),
      framed_(run_.output(), format) {
  if (format.format == Format::kArchive || format.compressed) run_.expect_binary_output();
}

bool Job::run(const HandlerFactory& make_handler) {
  Engine* engine = has_engine_ ? &run_.engine() : nullptr;
  const PipelineOptions options = {make_handler, engine, format_, run_.workers()};
  if (ShardWriter* writer = shard()) {
    run_shard(*writer, options);
  } else {
    run_pipeline(inputs_, options, *this);
    refuse_empty(inputs_);
  }
  run_.clear_progress();
  return !run_.withholds_output();
}

// An only input is left to the run as a whole. Of shards, the one with its first byte answers.
void Job::refuse_empty(std::span<const Input> inputs) {
  if (inputs_.size() == 1 || allows_empty_) return;
  for (const Input& input : inputs) {
    if (input.has_records || !input.part.is_first()) continue;
    if (input.part.is_whole() || !has_any_record(input)) return run_.lack_records(input.name);
  }
}

void Job::run_shard(ShardWriter& shard, PipelineOptions options) {
  ShardNote& note = shard.note;
  describe_inputs(inputs_, note);
  std::vector<Input> own = own_inputs(inputs_, note);
  options.format.keeps_lines = true;
  run_pipeline(own, options, *this);

  refuse_empty(own);
  for (const Input& input : own) {
    if (input.cut_short && !input.part.is_last())
      run_.note_failure(stopped_in(input.name, input.part));
  }
  note.is_private = is_private_;
  note.continues = own.empty() || !own.back().part.is_first();
  if (own.empty()) return;
  note.origin = own.front().origin;
  note.line_feeds = own.back().cut_short ? std::nullopt : std::optional(own.back().line_feeds);
}

Exit Job::finish() {
  if (!run_.withholds_output() && shard() == nullptr) framed_.close();
  return run_.finish(inputs_.size() == 1 ? inputs_.front().name : "any input");
}

UnfinishedWrite Job::write(const Block& block, const Tally& of_block) {
  UnfinishedWrite rest = block.bytes.empty() ? nullptr : write_block(block);
  run_.count(of_block);
  return rest;
}

UnfinishedWrite Job::write_block(const Block& block) {
  if (wants_private_ && !std::exchange(is_private_, true)) output().keep_private();
  if (ShardWriter* writer = shard()) {
    writer->write(block);
    return {};
  }
  if (run_.workers() >= kManyWorkers) return framed_.begin_write(block);
  framed_.write(block);
  return {};
}

}  // namespace gpusign
