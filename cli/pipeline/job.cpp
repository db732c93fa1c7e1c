#include "cli/pipeline/job.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <utility>

namespace gpusign {
namespace {

// More would add memory and no speed: one thread at a time reads, and one writes.
constexpr unsigned kMaxWorkers = 20;
// They parse and render while as many others wait for the GPU.
constexpr unsigned kSpareWorkers = 2;

constexpr std::chrono::milliseconds kFirstProgress{1000};
constexpr std::chrono::milliseconds kProgressInterval{250};

bool is_standard_output(const std::string& path) { return path.empty() || path == "-"; }

// Names that lead to one place, whether or not a file is there yet.
bool same_destination(const std::string& a, const std::string& b) {
  if (is_standard_output(a) || is_standard_output(b)) {
    return is_standard_output(a) && is_standard_output(b);
  }
  namespace fs = std::filesystem;
  std::error_code error;
  // Devices and pipes may be shared, and files that exist are told apart by their identity.
  if (fs::exists(a, error)) return false;
  const auto resolve = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(final_name(path), error), error);
  };
  const fs::path place = resolve(a);
  return !place.empty() && place == resolve(b);
}

[[noreturn]] void refuse(const std::string& name, const std::string& role) {
  throw UsageError("refusing to write to " + name + ": it is also " + role);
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

Job::Job(JobKind kind, const JobOptions& options, OutputFormat format, const KeySet* keys)
    : options_(options),
      format_(format),
      keys_(keys),
      inputs_(check_inputs(options.inputs)),
      framer_(format) {
  report_.kind = kind;
  if (!options.report.empty() && same_destination(options.output, options.report)) {
    refuse(options.report, "the output; give -o and --report different files");
  }
  open_output(output_, options.output);
  if (!options.report.empty()) open_output(report_file_, options.report);

  if (output_->is_terminal()) {
    if (format.format == Format::kArchive || format.compressed) {
      throw UsageError("refusing to write binary data to a terminal; use -o FILE or a pipe");
    }
  } else if (!options.quiet && isatty(STDERR_FILENO) != 0) {
    next_progress_ = started_ + kFirstProgress;
  }
}

Job::~Job() { clear_progress(); }

void Job::open_output(std::optional<OutputFile>& file, const std::string& path) {
  const bool standard = is_standard_output(path);
  const std::string name = standard ? "standard output" : path;
  // The link that /dev/stdout is leads to the file that the shell redirected it to.
  std::error_code error;
  const std::string real = std::filesystem::canonical(standard ? "/dev/stdout" : path, error);
  if (keys_ != nullptr &&
      ((!standard && keys_->keyring().owns(path)) || (!error && keys_->keyring().owns(real)))) {
    refuse(name, "the place of a key in the keyring");
  }
  if (const std::optional<FileIdentity> target = file.emplace(path).target()) {
    refuse_overwriting(*target, name);
    targets_.push_back(*target);
  }
}

void Job::refuse_overwriting(FileIdentity target, const std::string& name) const {
  for (const Input& input : inputs_) {
    if (input.identity == target) refuse(name, "the input " + input.name);
  }
  if (std::count(targets_.begin(), targets_.end(), target) != 0) {
    refuse(name, "the output; give -o and --report different files");
  }
  if (keys_ == nullptr) return;
  for (const std::string& path : keys_->given_files()) {
    if (identity_of(path) == target) refuse(name, "the key " + path);
  }
}

std::unique_ptr<Engine> Job::make_engine(EngineContext& context) const {
  if (options_.backend == BackendChoice::kCpu) return make_cpu_engine(context);
  if (options_.backend == BackendChoice::kGpu) return make_gpu_engine(context);
  return make_auto_engine(context, make_gpu_engine,
                          [quiet = options_.quiet](const std::string& reason) {
                            if (!quiet) say("using the CPU: " + reason);
                          });
}

bool Job::run(const HandlerFactory& make_handler) {
  std::optional<EngineContext> context;
  std::unique_ptr<Engine> engine;
  unsigned workers = std::clamp(options_.threads, 1U, kMaxWorkers);
  if (keys_ != nullptr) {
    engine = make_engine(context.emplace(options_.threads));
    if (options_.backend != BackendChoice::kCpu) {
      workers = std::min(workers + kSpareWorkers, kMaxWorkers);
    }
  }
  report_.tally = run_pipeline(inputs_, {make_handler, engine.get(), format_, workers}, *this);
  if (!report_.tally.used_cpu && engine && options_.backend == BackendChoice::kGpu) {
    report_.tally.used_gpu = true;  // No record got as far as the engine.
  }
  clear_progress();
  return !lacks_records();
}

bool Job::lacks_records() const { return report_.tally.records() == 0 && !options_.allow_empty; }

Exit Job::finish() {
  const bool empty = lacks_records();
  if (!empty) {
    begin_output();
    output_->write(framer_.closing());
    output_->commit();
  }
  report_.seconds = std::chrono::duration<double>(Clock::now() - started_).count();
  report_.exit_status = empty ? Exit::kBadInput : report_.tally.exit_status();
  if (report_file_) {
    report_file_->write(to_json(report_));
    report_file_->commit();
  }
  if (empty) {
    const std::string where = inputs_.size() == 1 ? inputs_.front().name : "any input";
    throw UsageError("no records in " + where + "; use --allow-empty if that is expected");
  }

  const uint64_t errors = report_.tally.count(Verdict::kError);
  if (errors > kMaxErrorsShown) {
    say("only the first " + std::to_string(kMaxErrorsShown) + " of " + std::to_string(errors) +
        " errors are shown");
  }
  if (!options_.quiet) say(summary_line(report_));
  return report_.exit_status;
}

void Job::show_error(const std::string& detail) {
  clear_progress();
  say(detail);
}

void Job::write(const Block& block, const Tally& so_far) {
  if (!block.bytes.empty()) {
    if (wants_private_ && !std::exchange(is_private_, true)) output_->keep_private();
    begin_output();
    output_->write(block.bytes);
    framer_.count(block);
  }
  show_progress(so_far.records());
}

void Job::begin_output() {
  if (!std::exchange(output_begun_, true)) output_->write(framer_.opening());
}

void Job::show_progress(uint64_t records) {
  const Clock::time_point now = Clock::now();
  if (now < next_progress_) return;
  next_progress_ = now + kProgressInterval;
  progress_shown_ = true;
  // The cursor goes back, so that any other message simply covers this one.
  std::ignore = write_fully(STDERR_FILENO, std::to_string(records) + " records\r");
}

void Job::clear_progress() {
  if (std::exchange(progress_shown_, false)) std::ignore = write_fully(STDERR_FILENO, "\x1b[K");
}

}  // namespace gpusign
