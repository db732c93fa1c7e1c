// gpusign verify-files: checks a tree against its signed list, or against each FILE.sig.
#include <ctime>

#include "cli/commands/commands.h"
#include "cli/commands/file_options.h"
#include "cli/files/detached.h"
#include "cli/files/detached_stream.h"
#include "cli/files/list_verifier.h"
#include "cli/shards/division.h"
#include "cli/shards/shards.h"

namespace gpusign {
namespace {

constexpr JobKind kVerifyFiles = {"verify-files", JobKind::kVerdicts, "valid", "file"};

// The first operand is the list, unless the signatures are detached.
struct VerifyFilesOptions : FileOptions {
  std::vector<std::string> keys;
  Leniency leniency;
  ListDemands demands;
};

void check_options(const VerifyFilesOptions& options, const Context& context) {
  options.check(context);
  if (options.detached && options.keys.empty()) {
    throw UsageError("--detached needs -k, since a signature file does not name its key");
  }
  if (!options.detached && options.operands.empty()) {
    throw UsageError("SIGS is required, or - for stdin; see 'gpusign verify-files --help'");
  }
  const ListDemands& demands = options.demands;
  refuse_together({"--detached", options.detached},
                  {{"--threshold", demands.threshold.has_value()},
                   {"--label", !demands.label.empty()},
                   {"--min-serial", demands.least_serial.has_value()},
                   {"--at", demands.time.has_value()},
                   {"--ignore-missing", options.leniency.ignores_missing}});
  if (options.signature == "-" && options.operands.front() == "-") {
    throw UsageError("standard input can be read only once");
  }
}

ShardWriter* wrap_shard(FileJob& job, const VerifyFilesOptions& options, const Context& context) {
  const ListDemands& demands = options.demands;
  const auto numbered = [](const std::string& name, const auto& number) {
    return ShardWriter::Option(name + std::to_string(number.value_or(0)), number.has_value());
  };
  return ShardWriter::wrap(job, context.shard,
                           {{"--detached", options.detached},
                            {"--allow-added", options.leniency.allows_added},
                            {"--failures-only", options.failures_only},
                            {"PATH", !options.detached && options.operands.size() > 1},
                            {"--suffix " + options.suffix, !options.suffix.empty()},
                            {"--ignore-missing", options.leniency.ignores_missing},
                            {"--follow-links", options.follows_links},
                            {"--label " + demands.label, !demands.label.empty()},
                            numbered("--threshold ", demands.threshold),
                            numbered("--min-serial ", demands.least_serial),
                            numbered("--at @", demands.time)});
}

Exit run_verify_files(const VerifyFilesOptions& options, const Context& context) {
  check_options(options, context);
  std::vector<Input> inputs;
  if (!options.detached) inputs = {check_input(options.operands.front())};
  if (!options.signature.empty()) inputs = {options.stream(), check_input(options.signature)};
  KeySet keys(context.keyring, options.keys, Need::kPublic);
  FileJob job(kVerifyFiles, options, context.keyring, inputs, keys, options.root);
  if (!options.signature.empty()) {
    hold_streams(job.inputs);
    verify_stream(job);
    return job.finish();
  }

  if (!options.suffix.empty()) job.suffix = options.suffix;
  job.demands = options.demands;
  job.demands.time = options.demands.time.value_or(std::time(nullptr));
  job.demands.may_follow_links = options.follows_links;
  const std::vector<std::string> paths =
      paths_beneath(job.root, std::span(options.operands).subspan(inputs.size()));
  select_shard_of_files(wrap_shard(job, options, context), job);
  if (options.detached) {
    verify_detached(job, paths.empty() ? std::vector<std::string>(1) : paths,
                    options.leniency.allows_added);
  } else {
    verify_list(job, paths, options.leniency, options.root);
  }
  if (!paths.empty()) return job.finish("the given paths");
  const bool is_of_tree = options.detached || options.leniency.ignores_missing;
  return is_of_tree ? job.finish(quote_path(options.root)) : job.finish();
}

}  // namespace

void add_verify_files(Command root) {
  auto [command, options] =
      root.add("verify-files", "Name each modified, missing and added file",
               "gpusign verify-files -k release.pem -C dist dist/SIGS.jsonl . --failures-only",
               run_verify_files);
  ListDemands& demands = options.demands;
  command.repeatable("-k,--key", "KEY", "Trust this key, not the keyring; repeatable",
                     options.keys);
  command.operands("SIGS_AND_PATHS", "The signed list (- is stdin), then any PATHs to check alone",
                   options.operands);
  command.count("--threshold", "Need the seals of so many trusted keys (default: 1)", kMaxSeals,
                [&demands](size_t count) { demands.threshold = count; });
  command.text("--label", "TEXT", "Need a list with this label", demands.label);
  command.number("--min-serial", "Need a list with this serial or a higher one",
                 demands.least_serial);
  command.time("--at", "When the list must not have expired (default: now)", demands.time);
  command.flag("--allow-added", "Do not look for files that were not signed",
               options.leniency.allows_added);
  command.flag("--ignore-missing", "Check only the files that are there; some must be",
               options.leniency.ignores_missing);
  options.add_to(command, "Check each file against FILE.sig; there is no SIGS");
  command.output(options);
  command.flag("--failures-only", "Leave out the valid files", options.failures_only);
  command.shard({kVerifyFiles});
  command.engine_job(options);
}

}  // namespace gpusign
