// gpusign verify-files: checks a tree against its signed list, or against each FILE.sig.
#include "cli/commands/commands.h"
#include "cli/files/detached.h"
#include "cli/files/list_verifier.h"
#include "cli/shards/shards.h"

namespace gpusign {
namespace {

constexpr JobKind kVerifyFiles = {"verify-files", JobKind::kVerdicts, "valid", "file"};

struct VerifyFilesOptions : JobOptions {
  std::vector<std::string> keys;
  std::string root = ".";
  std::vector<std::string> operands;  // The first is the list, unless the signatures are detached.
  bool detached = false;
  bool allow_added = false;
};

Exit run_verify_files(const VerifyFilesOptions& options, const Context& context) {
  if (options.detached && options.keys.empty()) {
    throw UsageError("--detached needs -k, since a signature file does not name its key");
  }
  if (!options.detached && options.operands.empty()) {
    throw UsageError("SIGS is required, or - for stdin; see 'gpusign verify-files --help'");
  }
  std::vector<Input> lists;
  if (!options.detached) lists.push_back(check_input(options.operands.front()));
  KeySet keys(context.keyring, options.keys, Need::kPublic);
  FileJob job(kVerifyFiles, options, context.keyring, lists, keys, options.root);
  const std::vector<std::string> paths =
      paths_beneath(job.root, std::span(options.operands).subspan(lists.size()));
  ShardWriter* shard = ShardWriter::wrap(job, context.shard,
                                         {{"--detached", options.detached},
                                          {"--allow-added", options.allow_added},
                                          {"--failures-only", options.failures_only},
                                          {"PATH", !options.detached && !paths.empty()}});
  select_shard_of_files(shard, job);

  if (options.detached) {
    verify_detached(job, paths.empty() ? std::vector<std::string>(1) : paths, options.allow_added);
  } else {
    verify_list(job, paths, options.allow_added, options.root);
  }
  if (!paths.empty()) return job.finish("the given paths");
  return options.detached ? job.finish(quote_path(options.root)) : job.finish();
}

}  // namespace

void add_verify_files(Command root) {
  auto [command, options] =
      root.add("verify-files", "Name each modified, missing and added file",
               "gpusign verify-files -k release.pem -C dist dist/SIGS.jsonl . --failures-only",
               run_verify_files);
  command.repeatable("-k,--key", "KEY", "Trust this key, not the keyring; repeatable",
                     options.keys);
  command.operands("SIGS_AND_PATHS", "The signed list (- is stdin), then any PATHs to check alone",
                   options.operands);
  command.text("-C,--root", "ROOT", "Where paths start; none may leave it (default: .)",
               options.root);
  command.flag("--allow-added", "Do not look for files that were not signed", options.allow_added);
  command.flag("--detached", "Check each file against FILE.sig; there is no SIGS",
               options.detached);
  command.output(options);
  command.flag("--failures-only", "Leave out the valid files", options.failures_only);
  command.shard(kVerifyFiles);
  command.engine_job(options);
}

}  // namespace gpusign
