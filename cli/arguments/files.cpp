// The grammar of the commands that sign and verify trees of files.
#include "cli/arguments/command.h"
#include "cli/files/commands.h"

namespace gpusign {
namespace {

void add_root(Command command, FileOptions& options) {
  command.text("-C,--root", "ROOT", "Where paths start; none may leave it (default: .)",
               options.root);
}

void add_sign_files(Command root) {
  auto [command, options] =
      root.add("sign-files", "Sign a tree of files, and seal the list",
               "gpusign sign-files -k release -C dist -o dist/SIGS.jsonl", run_sign_files);
  command.value(
      "-k,--key", "KEY", "A name, fingerprint or file",
      [&keys = options.keys](const std::string& key) { keys = {key}; }, Command::kRequired);
  command.operands("PATH", "Files and directories beneath ROOT (default: .)", options.operands);
  add_root(command, options);
  command.text("--files-from", "LIST", "More PATHs, one a line; - is stdin", options.files_from);
  command.flag("-0,--null", "LIST is from find -print0", options.zero_terminated);
  command.text("-o,--output", "SIGS", "Write the list here; .zst compresses (default: stdout)",
               options.job.output);
  command.flag("--seal-only", "Sign just the list, not each file", options.seal_only);
  command.flag("--detached", "Write FILE.sig for each file, and a list only with -o",
               options.detached);
  command.flag("--force", "Replace SIGS despite errors, and another program's FILE.sig",
               options.force);
  command.shard(options.job.shard);
  command.engine_job(options.job);
}

void add_verify_files(Command root) {
  auto [command, options] =
      root.add("verify-files", "Name each modified, missing and added file",
               "gpusign verify-files -k release.pem -C dist dist/SIGS.jsonl . --failures-only",
               run_verify_files);
  command.repeatable("-k,--key", "KEY", "Trust this key, not the keyring; repeatable",
                     options.keys);
  command.operands("SIGS_AND_PATHS", "The signed list (- is stdin), then any PATHs to check alone",
                   options.operands);
  add_root(command, options);
  command.flag("--allow-added", "Do not look for files that were not signed", options.allow_added);
  command.flag("--detached", "Check each file against FILE.sig; there is no SIGS",
               options.detached);
  command.output(options.job);
  command.flag("--failures-only", "Leave out the valid files", options.failures_only);
  command.shard(options.job.shard);
  command.engine_job(options.job);
}

}  // namespace

void add_file_commands(Command root) {
  add_sign_files(root);
  add_verify_files(root);
}

}  // namespace gpusign
