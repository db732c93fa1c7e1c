#include "cli/job/job.h"

#include <algorithm>
#include <set>

#include "cli/job/required_gpu.h"
#include "cli/keys/key_cipher.h"
#include "cli/keys/keyring.h"
#include "cli/shards/job_digest.h"

namespace gpusign {
namespace {

// They parse and render while as many others wait for the GPU.
constexpr unsigned kSpareWorkers = 2;

bool is_standard_output(const std::string& path) { return path.empty() || path == "-"; }

// Names that lead to one place, whether or not a file is there yet.
bool same_destination(const std::string& a, const std::string& b) {
  if (is_standard_output(a) || is_standard_output(b)) {
    return is_standard_output(a) && is_standard_output(b);
  }
  // Devices and pipes may be shared, and files that exist are told apart by their identity.
  if (status_of(a)) return false;
  const std::string place = real_name(a);
  return !place.empty() && place == real_name(b);
}

[[noreturn]] void refuse(const std::string& name, const std::string& role) {
  throw UsageError("refusing to write to " + name + ": it is also " + role +
                   "; choose another name");
}

}  // namespace

OutputFormat output_format_of(const JobOptions& options) {
  constexpr std::string_view kZstdSuffix = ".zst";
  std::string_view name = options.output;
  const bool compressed = name.ends_with(kZstdSuffix);
  if (compressed) name.remove_suffix(kZstdSuffix.size());
  return {options.format.value_or(name.ends_with(".gsa") ? Format::kArchive : Format::kJsonl),
          compressed};
}

std::string why_not_sharded(const Key& key) {
  return "key '" + key.name + "' is " + std::string(key.algorithm->name) +
         ", and shards on different machines could use one index twice; sign without --shard";
}

Run::Run(JobKind kind, const JobOptions& options, std::span<const Input> inputs, const KeySet* keys,
         Format format)
    : options_(options), inputs_(inputs) {
  report_.kind = kind;
  if (!options.report.empty() && same_destination(options.output, options.report)) {
    refuse(options.report, "the output; give -o and --report different files");
  }
  open_output(output_, options.output, keys);
  if (!options.report.empty()) open_output(report_file_, options.report, keys);
  progress_ = std::make_unique<Progress>(kind.noun, !output_->is_terminal() && !options.quiet);
  if (options.shard) begin_shard(*options.shard, keys, format);
}

void Run::begin_shard(Shard shard, const KeySet* keys, Format format) {
  std::set<std::string> fingerprints;
  for (const KnownKey* known :
       keys != nullptr ? keys->given() : std::span<const KnownKey* const>()) {
    if (known->leaves != nullptr) throw UsageError(why_not_sharded(known->key));
    fingerprints.insert(known->key.fingerprint);
  }
  JobDigest digest;
  for (const std::string& fingerprint : fingerprints) digest.add(fingerprint);

  shard_ = std::make_unique<ShardWriter>(
      *output_, OutputFormat{format, output_format_of(options_).compressed});
  shard_->note.index = shard.index;
  shard_->note.count = shard.count;
  shard_->note.command = report_.kind.command;
  shard_->note.keys = digest.hex();
}

void Run::write_lines(std::string_view lines, std::string_view bytes) {
  shard_ ? shard_->write({.bytes = bytes, .lines = lines}) : output_->write(bytes);
}

void Run::open_output(std::unique_ptr<OutputFile>& file, const std::string& path,
                      const KeySet* keys) {
  const bool standard = is_standard_output(path);
  const std::string name = standard ? "standard output" : path;
  // The link that /dev/stdout is leads to the file that the shell redirected it to.
  const std::string real = real_name(standard ? "/dev/stdout" : path);
  const Keyring keyring(options_.keyring);
  if ((!standard && keyring.owns(path)) || keyring.owns(real)) {
    refuse(name, "the place of a key in the keyring");
  }
  file = std::make_unique<OutputFile>(path);
  const std::optional<FileIdentity> target = file->target();
  if (!target) return;

  for (const Input& input : inputs_) {
    if (input.identity == target) refuse(name, "the input " + input.name);
  }
  if (std::count(targets_.begin(), targets_.end(), *target) != 0) {
    refuse(name, "the output; give -o and --report different files");
  }
  if (keys != nullptr) {
    for (const std::string& key : keys->given_files()) {
      if (identity_of(key) == target) refuse(name, "the key " + key);
    }
  }
  targets_.push_back(*target);
}

std::vector<std::string> Run::temporary_names() const {
  std::vector<std::string> names = {output_->temporary_name()};
  if (report_file_) names.push_back(report_file_->temporary_name());
  std::erase(names, "");
  return names;
}

void Run::expect_binary_output() const {
  if (output_->is_terminal()) {
    throw UsageError("refusing to write binary data to a terminal; use -o FILE or a pipe");
  }
}

EngineContext& Run::context() { return context_ ? *context_ : context_.emplace(options_.threads); }

Engine& Run::engine() {
  if (engine_) return *engine_;
  if (options_.backend == BackendChoice::kCpu) {
    engine_ = make_cpu_engine(context());
  } else if (options_.backend == BackendChoice::kGpu) {
    engine_ = require_gpu_engine(context(), options_.cards);
  } else {
    const auto start_gpu = [this](EngineContext& shared) {
      return make_gpu_engine(shared, options_.cards);
    };
    engine_ =
        make_auto_engine(context(), start_gpu, [quiet = options_.quiet](const std::string& reason) {
          if (!quiet) say("using the CPU: " + reason);
        });
  }
  return *engine_;
}

unsigned Run::workers() const {
  const bool may_use_gpu = engine_ && options_.backend != BackendChoice::kCpu;
  return std::clamp(options_.threads + (may_use_gpu ? kSpareWorkers : 0), 1U, kMaxWorkers);
}

void Run::show_error(const std::string& detail) {
  if (errors_shown_++ >= kMaxErrorsShown && !report_.kind.shows_all_errors) return;
  say(detail);
}

void Run::count(const Tally& more) {
  report_.tally.add(more);
  progress_->update(tally().records());
}

void Run::show_progress(uint64_t done, std::optional<double> fraction) {
  progress_->reach(fraction);
  progress_->update(done);
}

bool Run::lacks_records() const {
  return tally().records() == 0 && !options_.allow_empty && !shard_;
}

void Run::withhold_output(std::string why) {
  withheld_ = std::move(why);
  exit_with_at_least(Exit::kBadInput);
}

void Run::lack_records(const std::string& where) {
  withhold_output("no " + std::string(report_.kind.noun) + "s in " + where +
                  "; use --allow-empty if that is expected");
}

void Run::note_failure(const std::string& what, Exit status) {
  if (!shard_) return;
  shard_->note_failure(what);
  exit_with_at_least(status);
}

Exit Run::finish(const std::string& where) {
  progress_->clear();
  if (lacks_records()) lack_records(where);
  if (shard_ && withheld_.empty()) shard_->finish(tally());
  if (!tally().used_cpu && engine_ && options_.backend == BackendChoice::kGpu) {
    report_.tally.used_gpu = true;  // No record got as far as the engine.
  }
  engine_.reset();  // It may have a last word about the GPU.
  check_gpu_released();

  for (const Input& input : inputs_) {
    if (!KeyCipher::of_process().took_unused_line_from(input.path)) continue;
    throw UsageError("the first line of " + input.name +
                     " was taken as the passphrase, but it opened no key; it may be a record");
  }

  if (withheld_.empty()) output_->commit();
  report_.seconds = std::chrono::duration<double>(Clock::now() - started_).count();
  exit_with_at_least(tally().exit_status());
  if (report_file_) {
    report_file_->write(to_json(report_));
    report_file_->commit();
  }
  if (!withheld_.empty() && tally().records() == 0) throw UsageError(withheld_);
  const uint64_t errors = tally().count(Verdict::kError);
  if (errors > kMaxErrorsShown && !report_.kind.shows_all_errors) {
    say("only the first " + std::to_string(kMaxErrorsShown) + " of " + std::to_string(errors) +
        " errors are shown");
  }
  if (!withheld_.empty()) say(withheld_);
  const std::string which = shard_ ? name_of_shard(shard_->note) + ": " : "";
  if (!options_.quiet) say(which + summary_line(report_));
  return report_.exit_status;
}

}  // namespace gpusign
