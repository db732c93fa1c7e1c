// gpusign merge: joins the outputs of a job's shards into what the whole job would have written.
#include "cli/commands/commands.h"
#include "cli/files/list_signer.h"
#include "cli/records/fields.h"
#include "cli/shards/renumberer.h"
#include "cli/shards/resealer.h"
#include "cli/shards/shard_reader.h"

namespace gpusign {
namespace {

struct MergeOptions : JobOptions {
  std::vector<std::string> keys;  // At most one.
  bool force = false;
};

// As in convert, a chunk of an archive is sized to be a batch for whoever reads it.
constexpr size_t kBlockBytes = size_t{4} << 20;
constexpr size_t kBlockRecords = 4096;

// That of the job which wrote the shard, under this command's name.
JobKind kind_of(const ShardFile& shard, const Context& context) {
  const auto found = std::ranges::find_if(context.sharded_jobs, [&](const JobKind& kind) {
    return kind.command == shard.note.command && shard.note.options.starts_with(kind.option);
  });
  if (found != context.sharded_jobs.end()) {
    return {"merge", found->lines, found->success, found->noun};
  }
  throw UsageError(shard.label() +
                   " is from an unknown command; merge with the gpusign that wrote it");
}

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

// The sum of the tables that all shards have. An older release wrote none.
Census census_of(std::span<const ShardFile> shards) {
  Census total;
  for (const auto& [table, first_rows] : shards.front().note.census) {
    const auto has_it = [&name = table](const ShardFile& shard) {
      return shard.note.census.contains(name);
    };
    if (!std::ranges::all_of(shards, has_it)) continue;
    total.tables[table];
    for (const ShardFile& shard : shards) {
      for (const auto& [row, count] : shard.note.census.at(table)) total.add(table, row, count);
    }
  }
  return total;
}

// The token or payload that a shard holds as a record's message.
std::string_view text_of(std::span<const Member> members, const ShardFile& shard,
                         Decoder& decoder) {
  PendingRecord record;
  if (members.size() != 1 || !decoder.decode(members.front(), record)) {
    throw UsageError(shard.label() + " has a record that is not a line of text; run it again");
  }
  return decoder.text();
}

// Writes the first `lines` records of the shards, and then any seal.
void join(Job& job, std::span<const ShardFile> shards, uint64_t lines,
          std::optional<Resealer>& resealer) {
  Page page = job.new_page();
  Renumberer renumberer(job.kind.lines == JobKind::kVerdicts);
  Decoder decoder;
  uint64_t written = 0;
  size_t bytes = 0;
  const auto flush = [&] {
    page.shown = written;
    page.reach = fraction_done(written, lines - written);
    job.write(page);
    page.begin(written);
    bytes = 0;
  };
  for (const ShardFile& shard : shards) {
    renumberer.begin(shard);
    read_shard(shard, [&](std::vector<Member>& members) {
      if (written == lines) return;
      if (job.kind.writes_text()) {
        page.writer.add_text(text_of(members, shard, decoder));
      } else {
        resealer ? resealer->add(shard, members) : renumberer.apply(members);
        page.writer.add(members);
      }
      for (const Member& member : members) bytes += member.name.size() + member.value.size();
      if (++written % kBlockRecords == 0 || bytes >= kBlockBytes) flush();
    });
    if (resealer) resealer->end(shard);
  }
  if (resealer) page.writer.add_lines(resealer->seal(job));
  flush();
}

Exit run_merge(const MergeOptions& options, const Context& context) {
  const auto started = Summary::Clock::now();
  std::vector<Input> inputs = check_inputs(options.inputs);
  std::vector<ShardFile> shards = gather_shards(inputs, std::min(options.threads, kMaxWorkers));
  const JobKind kind = kind_of(shards.front(), context);
  if (kind.lines != JobKind::kRecords && options.format == Format::kArchive) {
    throw UsageError("the output of " + shards.front().note.command +
                     (kind.writes_text() ? " " + std::string(kind.option) + " is always text"
                                         : " is always JSONL") +
                     "; leave out --format");
  }
  std::optional<Resealer> resealer;
  if (kind.lines == JobKind::kList && Resealer::is_needed(shards)) {
    resealer.emplace(shards, context.keyring, options.keys);
    resealer->protect(options.output);
    resealer->protect(options.report);
  } else if (!options.keys.empty()) {
    throw UsageError("only the shards of a list from sign-files need a key; leave out -k");
  }

  Job job(kind, options, context.keyring, inputs, resealer ? &resealer->keys() : nullptr);
  job.summary.started = started;
  if (resealer) {
    job.engine.start();
    resealer->check_signatures(job);
  }
  if (std::ranges::any_of(shards, [](const ShardFile& shard) { return shard.note.is_private; }))
    job.keep_private();
  uint64_t lines = 0;
  job.summary.tally.add(settle(shards, options.allow_empty, lines));
  job.summary.census = census_of(shards);
  job.summary.list = ListFacts::from_json(shards.back().note.sealed);
  if (resealer ? admit_list(job, lines, options.force) : !job.withholds_output()) {
    join(job, shards, lines, resealer);
  }
  return job.finish("any shard");
}

}  // namespace

void add_merge(Command root) {
  auto [command, options] = root.add("merge", "Join the outputs of a job that ran with --shard",
                                     "gpusign merge part-*.jsonl -o signed.jsonl", run_merge);
  options.backend = BackendChoice::kCpu;
  command.operands("INPUT", "Every shard's output, in any order (default: stdin)", options.inputs);
  command.value("-k,--key", "KEY", "The key that seals a file set (default: from the keyring)",
                [&keys = options.keys](const std::string& key) { keys = {key}; });
  command.flag("--force", "Replace a file set's list although some files had errors",
               options.force);
  command.record_output(options);
  command.job(options);
}

}  // namespace gpusign
