#include "cli/job/job.h"

#include "cli/terminal/diagnostics.h"

namespace gpusign {
namespace {

// --format, else the output's name. Only records can go into an archive.
OutputFormat format_of(const JobKind& kind, const JobOptions& options) {
  constexpr std::string_view kZstdSuffix = ".zst";
  std::string_view name = options.output;
  const bool compressed = name.ends_with(kZstdSuffix);
  if (compressed) name.remove_suffix(kZstdSuffix.size());
  const bool by_name = name.ends_with(".gsa") && kind.lines == JobKind::kRecords;
  return {options.format.value_or(by_name ? Format::kArchive : Format::kJsonl), compressed};
}

}  // namespace

Job::Job(const JobKind& job_kind, JobOptions given, const Keyring& keyring,
         std::vector<Input> checked, const KeySet* key_set)
    : kind(job_kind),
      options(std::move(given)),
      keys(key_set),
      inputs(std::move(checked)),
      format(format_of(kind, options)),
      outputs(options, inputs, keyring,
              keys != nullptr ? keys->given_files() : std::span<const std::string>()),
      engine(kind, options),
      summary(kind, !outputs.main().is_terminal() && !options.quiet),
      destination(std::make_unique<BlockOutput>(outputs.main(), format)),
      cipher_(keyring.cipher()) {
  for (Input& input : inputs) input.threads = options.threads;
  if ((format.format == Format::kArchive || format.compressed) && outputs.main().is_terminal()) {
    throw UsageError("refusing to write binary data to a terminal; use -o FILE or a pipe");
  }
}

UnfinishedWrite Job::write(Page& page, bool may_defer) {
  for (const std::string& error : page.errors) summary.show_error(error);
  if (wants_private_ && !std::exchange(is_private_, true)) outputs.main().keep_private();
  const Block& block = page.finish();
  UnfinishedWrite rest = block.bytes.empty() ? nullptr : destination->write(block, may_defer);
  summary.tally.add(page.tally);
  summary.progress.update(page.shown.value_or(summary.tally.records()), page.reach);
  return rest;
}

void Job::withhold_output(std::string why, Exit least) {
  withheld_ = std::move(why);
  summary.exit_with_at_least(least);
}

void Job::withhold_as_empty(const std::string& where) {
  withhold_output("no " + std::string(kind.noun) + "s in " + where +
                  "; use --allow-empty if that is expected");
}

bool Job::withholds_output() const {
  return !withheld_.empty() ||
         (summary.tally.records() == 0 && !options.allow_empty && part_name.empty());
}

Exit Job::finish(const std::string& where) {
  summary.progress.clear();
  const bool is_empty = summary.tally.records() == 0;
  if (is_empty && !options.allow_empty && part_name.empty()) {
    const std::string name = inputs.size() == 1 ? inputs.front().name : "any input";
    withhold_as_empty(where.empty() ? name : where);
  }
  if (withheld_.empty()) destination->close();
  engine.stop(summary.tally);
  for (const Input& input : inputs) {
    if (!cipher_.took_unused_line_from(input.path)) continue;
    throw UsageError("the first line of " + input.name +
                     " was taken as the passphrase, but it opened no key; it may be a record");
  }
  if (withheld_.empty()) outputs.main().commit();

  const double seconds =
      std::chrono::duration<double>(Summary::Clock::now() - summary.started).count();
  if (OutputFile* report = outputs.report()) {
    report->write(summary.json(seconds));
    report->commit();
  }
  if (is_empty && !withheld_.empty()) throw UsageError(withheld_);
  summary.say_if_errors_were_hidden();
  if (!withheld_.empty()) say(withheld_);
  if (!options.quiet) say((part_name.empty() ? "" : part_name + ": ") + summary.line(seconds));
  return summary.exit_status();
}

}  // namespace gpusign
