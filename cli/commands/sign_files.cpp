// gpusign sign-files: decides what to sign, and in which forms.
#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/files/detached.h"
#include "cli/files/list_signer.h"
#include "cli/shards/shards.h"
#include "formats/io/name_list.h"

namespace gpusign {
namespace {

constexpr JobKind kSignFiles = {"sign-files", JobKind::kList, "signed", "file"};

struct SignFilesOptions : JobOptions {
  std::string key;
  std::string root = ".";
  std::vector<std::string> operands;
  std::string files_from;
  bool zero_terminated = false;
  bool seal_only = false;
  bool detached = false;
  bool force = false;
};

void check_options(const SignFilesOptions& options) {
  if (options.zero_terminated && options.files_from.empty()) {
    throw UsageError("-0 describes the list of --files-from; use --files-from - for stdin");
  }
  if (options.seal_only && options.detached && options.output.empty()) {
    throw UsageError("--seal-only is about the list, which --detached writes only with -o");
  }
}

// A mistyped operand must not cost the user the list that is already there.
std::vector<std::string> existing_operands(const FileJob& job, const SignFilesOptions& options) {
  std::vector<std::string> paths = paths_beneath(job.root, options.operands);
  TreeCursor cursor(job.root);
  for (const std::string& path : paths) {
    Node node{path};
    cursor.look(node);
    if (node.kind != NodeKind::kAbsent) continue;
    throw UsageError(node.failure().detail +
                     (options.root == "." ? "" : " (paths start at " + options.root + ")"));
  }
  return paths;
}

// False if the list has no name.
bool add_listed(FileJob& job, const Input& list, bool zero_terminated,
                std::vector<std::string>& paths) {
  bool has_name = false;
  try {
    read_name_list(open_input(list).get(), zero_terminated, [&](std::string_view name) {
      has_name = true;
      if (std::optional<std::string> path = job.root.relative(name)) {
        paths.push_back(std::move(*path));
        return;
      }
      if (!job.selection->counts_outsiders()) return;
      job.summary.tally.add(Reason::kUnreadable);
      job.summary.show_error(describe_outsider(name));
    });
  } catch (const InputDamage& damage) {
    const std::string problem = list.name + ": " + damage.fault.detail;
    if (damage.fault.kind == Fault::kUnreadable) throw std::runtime_error(problem);
    throw UsageError(problem);
  }
  return has_name;
}

// Whether a file is empty, or begins as a list or a report does.
bool is_earlier_output(const RootFile& file, const std::string& path) {
  if (file.status.st_size == 0) return true;
  Reader reader(file.descriptor.get());
  Chunk chunk;
  const std::optional<Record> record = first_record(reader, chunk, quote_path(path));
  if (!record || record->fault) return false;
  const auto has = [&](std::string_view name) {
    return std::ranges::count(record->members, name, &Member::name) != 0;
  };
  return (has(R"("v")") && (has(R"("sha256")") || has(R"("sha512")"))) ||
         (has(R"("command")") && has(R"("exit_status")"));
}

// An output may lie among the files to sign, but may not take the place of one.
void refuse_replacing_inputs(const FileJob& job, const PathSet& named) {
  TreeCursor cursor(job.root);
  for (const std::string& path : job.output_paths.paths()) {
    if (!named.covers(path)) continue;
    Node node{path};
    cursor.look(node);
    RootFile file;
    if (node.kind == NodeKind::kFile) cursor.open(node, file);
    if (node.kind == NodeKind::kUnreadable) throw UsageError(node.failure().detail);
    if (node.kind != NodeKind::kFile || is_earlier_output(file, path)) continue;
    throw UsageError("refusing to write to " + quote_path(path) +
                     ": it is also an input, and not an earlier list or report");
  }
}

// A digest or a signature of it would let anyone test guesses, with no key derivation to slow them.
void refuse_signing_passphrase(const FileJob& job, const PathSet& named, const std::string& file) {
  const std::optional<std::string> path = identity_of(file) ? job.locate(file, "") : std::nullopt;
  if (!path || !named.covers(*path)) return;
  throw UsageError("refusing to sign " + quote_path(*path) +
                   ": it holds the passphrase; move it out of the tree");
}

Exit run_sign_files(const SignFilesOptions& options, const Context& context) {
  check_options(options);
  std::vector<Input> lists;
  if (!options.files_from.empty()) lists = check_inputs({options.files_from});
  KeySet keys(context.keyring, {options.key}, Need::kSecret);
  FileJob job(kSignFiles, options, context.keyring, lists, keys, options.root);
  if (!job.signer().key.prehash_oid.empty()) throw UsageError(why_prehash_only(job.signer().key));
  const bool wants_list = !options.detached || !options.output.empty();
  select_shard_of_files(
      ShardWriter::wrap(job, context.shard,
                        {{"--seal-only", options.seal_only},
                         {wants_list ? "--detached -o" : "--detached", options.detached}}),
      job);

  std::vector<std::string> paths = existing_operands(job, options);
  if (!lists.empty()) {
    if (!add_listed(job, lists.front(), options.zero_terminated, paths) && !paths.empty() &&
        !options.allow_empty) {
      job.withhold_as_empty(lists.front().name);
      return job.finish();
    }
  } else if (paths.empty()) {
    paths.emplace_back();
  }
  const PathSet named(std::move(paths));
  refuse_replacing_inputs(job, named);
  refuse_signing_passphrase(job, named, context.keyring.cipher().passphrase_file());

  job.selection->choose_in_tree(named, options.detached);
  job.range.signs_in_place = options.detached;
  if (wants_list) check_signature_budget(job, named, options.detached, !options.seal_only);
  // The list comes second, so that it covers the signature files and does not find them added.
  if (options.detached) sign_detached(job, named, wants_list, options.force);
  if (wants_list) sign_list(job, named, !options.seal_only, options.force);

  if (!lists.empty()) return job.finish();
  return job.finish(options.operands.empty() ? quote_path(options.root) : "the given paths");
}

}  // namespace

void add_sign_files(Command root) {
  auto [command, options] =
      root.add("sign-files", "Sign a tree of files, and seal the list",
               "gpusign sign-files -k release -C dist -o dist/SIGS.jsonl", run_sign_files);
  command.text("-k,--key", "KEY", "A name, fingerprint or file", options.key, Command::kRequired);
  command.operands("PATH", "Files and directories beneath ROOT (default: .)", options.operands);
  command.text("-C,--root", "ROOT", "Where paths start; none may leave it (default: .)",
               options.root);
  command.text("--files-from", "LIST", "More PATHs, one a line; - is stdin", options.files_from);
  command.flag("-0,--null", "LIST is from find -print0", options.zero_terminated);
  command.text("-o,--output", "SIGS", "Write the list here; .zst compresses (default: stdout)",
               options.output);
  command.flag("--seal-only", "Sign just the list, not each file", options.seal_only);
  command.flag("--detached", "Write FILE.sig for each file, and a list only with -o",
               options.detached);
  command.flag("--force", "Replace SIGS despite errors, and another program's FILE.sig",
               options.force);
  command.shard(kSignFiles);
  command.engine_job(options);
}

}  // namespace gpusign
