// gpusign sign-files: decides what to sign, and in which forms.
#include <algorithm>

#include "cli/files/detached.h"
#include "cli/files/list_signer.h"
#include "cli/keys/key_cipher.h"
#include "formats/file_set/file_set.h"
#include "formats/io/name_list.h"

namespace gpusign {
namespace {

void check_options(const SignFilesOptions& options) {
  if (options.zero_terminated && options.files_from.empty()) {
    throw UsageError("-0 describes the list of --files-from; use --files-from - for stdin");
  }
  if (options.seal_only && options.detached && options.job.output.empty()) {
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
    throw UsageError(node.complaint() +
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
      if (job.run.shard() != nullptr && job.run.shard()->note.index != 1) return;  // Counted once.
      Page page(job);
      page.count(Reason::kUnreadable, describe_outsider(name));
      page.deliver();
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
  Record record;
  if (!reader.cut(chunk, 1) || !chunk.next(record)) return false;
  if (record.fault && record.fault->kind == Fault::kUnreadable) {
    throw std::runtime_error(quote_path(path) + ": " + record.fault->detail);
  }
  if (record.fault) return false;
  const auto has = [&](std::string_view name) {
    return std::ranges::count(record.members, name, &Member::name) != 0;
  };
  return (has(R"("v")") && (has(R"("sha256")") || has(R"("sha512")"))) ||
         (has(R"("command")") && has(R"("exit_status")"));
}

// An output may lie among the files to sign, but may not take the place of one.
void refuse_replacing_inputs(const FileJob& job, const PathSet& named) {
  TreeCursor cursor(job.root);
  for (const std::string& path : job.outputs()) {
    if (!named.covers(path)) continue;
    Node node{path};
    cursor.look(node);
    RootFile file;
    if (node.kind == NodeKind::kFile) cursor.open(node, file);
    if (node.kind == NodeKind::kUnreadable) throw UsageError(node.complaint());
    if (node.kind != NodeKind::kFile || is_earlier_output(file, path)) continue;
    throw UsageError("refusing to write to " + quote_path(path) +
                     ": it is also an input, and not an earlier list or report");
  }
}

// A digest or a signature of it would let anyone test guesses, with no key derivation to slow them.
void refuse_signing_passphrase(const FileJob& job, const PathSet& named) {
  const std::string& file = KeyCipher::of_process().passphrase_file();
  const std::optional<std::string> path = identity_of(file) ? job.locate(file, "") : std::nullopt;
  if (!path || !named.covers(*path)) return;
  throw UsageError("refusing to sign " + quote_path(*path) +
                   ": it holds the passphrase; move it out of the tree");
}

}  // namespace

Exit run_sign_files(const SignFilesOptions& options) {
  check_options(options);
  std::vector<Input> lists;
  if (!options.files_from.empty()) lists = check_inputs({options.files_from});
  FileJob job(
      {.command = "sign-files", .success = "signed", .noun = "file", .shows_all_errors = true},
      options, Need::kSecret, lists);

  std::vector<std::string> paths = existing_operands(job, options);
  if (!lists.empty()) {
    if (!add_listed(job, lists.front(), options.zero_terminated, paths) && !paths.empty() &&
        !options.job.allow_empty) {
      job.run.lack_records(lists.front().name);
      return job.finish(lists.front().name);
    }
  } else if (paths.empty()) {
    paths.emplace_back();
  }
  const PathSet named(std::move(paths));
  refuse_replacing_inputs(job, named);
  refuse_signing_passphrase(job, named);

  // The list comes second, so that it covers the signature files and does not find them added.
  const bool wants_list = !options.detached || !options.job.output.empty();
  if (ShardWriter* shard = job.run.shard()) {
    shard->add_option("--seal-only", options.seal_only);
    shard->add_option(wants_list ? "--detached -o" : "--detached", options.detached);
  }
  job.divide(named, options.detached);
  if (wants_list) check_signature_budget(job, named, options.detached, !options.seal_only);
  if (options.detached) sign_detached(job, named, wants_list, options.force);
  if (wants_list) sign_list(job, named, !options.seal_only, options.force);

  if (!lists.empty()) return job.finish(lists.front().name);
  return job.finish(options.operands.empty() ? quote_path(options.root) : "the given paths");
}

}  // namespace gpusign
