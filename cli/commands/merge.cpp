// gpusign merge: joins the outputs of a job's shards into what the whole job would have written.
#include "cli/job/job.h"
#include "cli/job/options.h"
#include "cli/output/block_output.h"
#include "cli/shards/renumberer.h"
#include "cli/shards/resealer.h"
#include "cli/shards/shard_set.h"

namespace gpusign {
namespace {

// As in convert, a chunk of an archive is sized to be a batch for whoever reads it.
constexpr size_t kBlockBytes = size_t{4} << 20;
constexpr size_t kBlockRecords = 4096;

enum class Lines : uint8_t { kRecords, kVerdicts, kEntries };

struct ShardedCommand {
  std::string_view name;
  Lines lines;
  JobKind kind;
};

constexpr auto kCommands = std::to_array<ShardedCommand>({
    {"sign", Lines::kRecords, {"merge", "signed"}},
    {"convert", Lines::kRecords, {"merge", "converted"}},
    {"verify", Lines::kVerdicts, {"merge", "valid", true}},
    {"sign-files", Lines::kEntries, {"merge", "signed", false, "file", true}},
    {"verify-files", Lines::kVerdicts, {"merge", "valid", true, "file"}},
    {"verify-certs", Lines::kVerdicts, {"merge", "valid", true, "certificate"}},
});

const ShardedCommand& command_of(const ShardFile& shard) {
  const auto* found = std::ranges::find(kCommands, shard.note.command, &ShardedCommand::name);
  if (found != kCommands.end()) return *found;
  throw UsageError(shard.label() +
                   " is from an unknown command; merge with the gpusign that wrote it");
}

OutputFormat format_for(const ShardedCommand& command, const JobOptions& options) {
  const OutputFormat format = output_format_of(options);
  if (command.lines == Lines::kRecords) return format;
  if (options.format == Format::kArchive) {
    throw UsageError("the output of " + std::string(command.name) +
                     " is always JSONL; leave out --format");
  }
  return {Format::kJsonl, format.compressed};
}

class RecordSink {
 public:
  RecordSink(OutputFile& output, OutputFormat format) : output_(output, format), writer_(format) {
    output_.open();
    writer_.begin(0);
  }

  // True if that completed a block.
  bool add(std::span<const Member> members) {
    writer_.add(members);
    for (const Member& member : members) bytes_ += member.name.size() + member.value.size();
    if (++records_ % kBlockRecords != 0 && bytes_ < kBlockBytes) return false;
    flush();
    return true;
  }

  void close() {
    flush();
    output_.close();
  }

 private:
  void flush() {
    output_.write(writer_.finish());
    writer_.begin(records_);
    bytes_ = 0;
  }

  FramedOutput output_;
  BlockWriter writer_;
  uint64_t records_ = 0;
  size_t bytes_ = 0;
};

// The job's tally. The last shard's verdicts of last resort are dropped unless they are needed.
Tally settle(std::span<ShardFile> shards, bool allow_empty, uint64_t& lines) {
  Tally total;
  for (const ShardFile& shard : shards) {
    total.add(shard.tally);
    lines += shard.lines;
  }
  const Tally& last_resort = shards.back().last_resort;
  if (total.exit_status() == Exit::kOk && (total.records() != 0 || allow_empty)) {
    total.add(last_resort);
  } else {
    lines -= std::min(last_resort.records(), shards.back().lines);
  }
  return total;
}

}  // namespace

Exit run_merge(const MergeOptions& options) {
  const auto started = std::chrono::steady_clock::now();
  std::vector<Input> inputs = check_inputs(options.job.inputs);
  std::vector<ShardFile> shards = gather_shards(inputs, std::min(options.job.threads, kMaxWorkers));
  const ShardedCommand& command = command_of(shards.front());
  const OutputFormat format = format_for(command, options.job);

  std::optional<Resealer> resealer;
  if (command.lines == Lines::kEntries && Resealer::is_needed(shards)) {
    resealer.emplace(shards, options.job.keyring, options.keys);
    resealer->protect(options.job.output);
    resealer->protect(options.job.report);
  } else if (!options.keys.empty()) {
    throw UsageError("only the shards of a list from sign-files need a key; leave out -k");
  }

  JobOptions on_cpu = options.job;
  on_cpu.backend = BackendChoice::kCpu;
  Run run(command.kind, on_cpu, inputs, resealer ? &resealer->keys() : nullptr);
  run.count_time_from(started);
  if (format.format == Format::kArchive || format.compressed) run.expect_binary_output();
  if (resealer) resealer->check_signatures(run.engine());
  if (std::ranges::any_of(shards, [](const ShardFile& shard) { return shard.note.is_private; })) {
    run.output().keep_private();
  }

  uint64_t lines = 0;
  const Tally total = settle(shards, options.job.allow_empty, lines);
  run.add(total);
  if (run.lacks_records() || (resealer && !admit_list(run, lines, options.force))) {
    return run.finish("any shard");
  }

  RecordSink sink(run.output(), format);
  Renumberer renumberer(command.lines == Lines::kVerdicts);
  uint64_t written = 0;
  for (const ShardFile& shard : shards) {
    renumberer.begin(shard);
    read_shard(shard, [&](std::vector<Member>& members) {
      if (written == lines) return;
      ++written;
      resealer ? resealer->add(shard, members) : renumberer.apply(members);
      if (sink.add(members)) run.show_progress(written, fraction_done(written, lines - written));
    });
    if (resealer) resealer->end(shard);
  }
  if (resealer) sink.add(resealer->seal(run.engine()));
  sink.close();
  return run.finish("any shard");
}

}  // namespace gpusign
