// gpusign sign-files: decides what to sign, and in which forms.
#include <ctime>

#include "cli/commands/commands.h"
#include "cli/commands/file_options.h"
#include "cli/files/approval.h"
#include "cli/files/carried_entries.h"
#include "cli/files/detached.h"
#include "cli/files/detached_stream.h"
#include "cli/files/named_paths.h"
#include "cli/shards/division.h"
#include "cli/shards/shards.h"
#include "cli/terminal/diagnostics.h"
#include "formats/text/unicode.h"
#include "formats/x509/time.h"

namespace gpusign {
namespace {

constexpr JobKind kSignFiles = {"sign-files", JobKind::kList, "signed", "file"};

struct SignFilesOptions : FileOptions {
  [[nodiscard]] bool wants_list() const { return !detached || !output.empty(); }

  std::string key;
  std::string files_from;
  bool zero_terminated = false;
  bool seal_only = false;
  bool force = false;
  std::optional<HashKind> digest;
  Terms terms;
  std::string from_sums;
  std::string from_list;
  std::string add_seal;
  std::vector<std::string> old_keys;
};

void check_terms(const Terms& terms) {
  if (terms.exclusions.size() > kMaxExclusions) throw UsageError("--exclude has a limit of 1024");
  for (const std::string& glob : terms.exclusions) {
    const std::string fault(fault_of_glob(glob));
    if (!fault.empty()) throw UsageError("--exclude: '" + printable(glob) + "' " + fault);
  }
  if (terms.label.size() > kMaxLabelBytes || !is_utf8(terms.label)) {
    throw UsageError("--label must be UTF-8 of at most 1024 bytes");
  }
  if (terms.expires && (*terms.expires < 0 || *terms.expires > x509::kLastTime)) {
    throw UsageError("--expires must be in the years 1970 to 9999");
  }
}

void check_options(const SignFilesOptions& options, const Context& context) {
  options.check(context);
  const Terms& terms = options.terms;
  check_terms(terms);
  const Given paths("PATH", !options.operands.empty());
  const Given files_from("--files-from", !options.files_from.empty());
  const Given from_sums("--from-sums", !options.from_sums.empty());
  const Given from_list("--from-list", !options.from_list.empty());
  const Given add_seal("--add-seal", !options.add_seal.empty());
  const Given detached("--detached", options.detached);
  const Given exclude("--exclude", !terms.exclusions.empty());
  const Given modes("--modes", terms.has_modes);
  const Given seal_only("--seal-only", options.seal_only);
  const Given digest("--digest", options.digest.has_value());
  const Given label("--label", !terms.label.empty());
  const Given serial("--serial", terms.serial.has_value());
  const Given expires("--expires", terms.expires.has_value());
  const Given some_paths("a PATH other than .",
                         paths.second && options.operands != std::vector<std::string>{"."});
  refuse_together(add_seal, {some_paths, files_from, from_sums, from_list, detached, exclude,
                             seal_only, digest, expires, modes});
  refuse_together(from_sums, {paths, files_from, from_list, detached, modes});
  refuse_together(from_list, {detached});
  refuse_together({"--signature", !options.signature.empty()},
                  {{"-o", !options.output.empty()}, files_from, exclude});
  if (options.zero_terminated && !files_from.second && !from_sums.second) {
    throw UsageError("-0 describes the list of --files-from; use --files-from - for stdin");
  }
  for (const auto& [name, is_given] : {seal_only, digest, label, serial, expires, modes}) {
    if (!is_given || options.wants_list()) continue;
    throw UsageError(std::string(name) +
                     " is about the list, which --detached writes only with -o");
  }
  if (!options.old_keys.empty() && !from_list.second && !add_seal.second) {
    throw UsageError("--old-key is for the list of --from-list or --add-seal");
  }
}

// The file that gives the entries or the message comes first, and that of --files-from last.
std::vector<Input> inputs_of(const SignFilesOptions& options, const Context& context) {
  std::vector<Input> inputs;
  if (!options.signature.empty()) inputs.push_back(options.stream());
  for (const std::string* list : {&options.from_list, &options.add_seal}) {
    if (list->empty()) continue;
    inputs.push_back(check_input(*list));
    inputs.back().may_be_replaced = !context.shard;
  }
  for (const std::string* list : {&options.from_sums, &options.files_from}) {
    if (!list->empty()) inputs.push_back(check_input(*list));
  }
  if (std::ranges::count(inputs, "-", &Input::path) > 1) {
    throw UsageError("standard input can be read only once");
  }
  return inputs;
}

// False if the job is to end with nothing signed.
bool plan_list(FileJob& job, const SignFilesOptions& options, ListPlan& plan) {
  Seal& seal = plan.seal;
  seal.per_file = !options.seal_only;
  seal.hash = options.digest.value_or(hash_for(*job.signer().key.algorithm));
  seal.terms = options.terms;
  seal.terms.follows_links = options.follows_links;
  job.root.set_terms(seal.terms);
  if (!options.from_sums.empty()) {
    carry_sums(job, options.zero_terminated, options.digest, plan);
    return true;
  }

  const bool is_update = !options.from_list.empty();
  std::vector<std::string> paths = paths_beneath(job.root, options.operands);
  if (!is_update) require_present(job, paths, options.root);
  if (!options.files_from.empty()) {
    if (!add_listed(job, job.inputs.back(), options.zero_terminated, paths) && !paths.empty() &&
        !options.allow_empty) {
      job.withhold_as_empty(job.inputs.back().name);
      return false;
    }
  } else if (paths.empty() && !is_update) {
    paths.emplace_back();
  }
  plan.named = PathSet(std::move(paths));
  if (is_update && !carry_list(job, options.digest, plan)) return false;
  plan.named = without_excluded(job, plan.named);
  return true;
}

void sign_tree(FileJob& job, const SignFilesOptions& options, const std::string& passphrase_file) {
  ListPlan plan;
  if (!plan_list(job, options, plan)) return;
  refuse_replacing_inputs(job, plan.named);
  refuse_replacing_inputs(job, PathSet(plan.seal.roots));
  refuse_signing_passphrase(job, plan.named, passphrase_file);
  if (options.from_sums.empty() && options.from_list.empty()) {
    job.selection->choose_in_tree(plan.named, options.detached);
  }
  if (plan.seal.terms.has_modes) carry_parents(job, plan);
  job.range.signs_in_place = options.detached;
  if (options.wants_list()) check_signature_budget(job, plan, options.detached);
  // The list comes second, so that it covers the signature files and does not find them added.
  if (options.detached) sign_detached(job, plan.named, options.wants_list(), options.force);
  if (options.wants_list()) sign_list(job, plan, options.force);
}

Exit run_sign_files(const SignFilesOptions& options, const Context& context) {
  check_options(options, context);
  const std::vector<Input> inputs = inputs_of(options, context);
  JobOptions job_options = options;
  if (!options.signature.empty()) job_options.output = options.signature;
  if (job_options.output.empty() && !context.shard) job_options.output = options.add_seal;
  KeySet keys(context.keyring, {options.key}, Need::kSecret);
  // An approver trusts what the keyring knows, and needs none of it, unless --old-key names keys.
  KeySet old_keys(context.keyring, options.old_keys, Need::kPublic);
  FileJob job(kSignFiles, job_options, context.keyring, inputs, keys, options.root);
  if (!job.signer().key.prehash_oid.empty()) throw UsageError(why_prehash_only(job.signer().key));
  if (!options.suffix.empty()) job.suffix = options.suffix;
  if (!options.old_keys.empty() || !options.add_seal.empty()) job.trusted = &old_keys;
  job.demands.key_option = "--old-key";
  job.demands.may_follow_links = options.follows_links;
  select_shard_of_files(
      ShardWriter::wrap(job, context.shard,
                        {{"--seal-only", options.seal_only},
                         {options.wants_list() ? "--detached -o" : "--detached", options.detached},
                         {"--suffix " + options.suffix, !options.suffix.empty()},
                         {"--from-sums", !options.from_sums.empty()},
                         {"--from-list", !options.from_list.empty()},
                         {"--add-seal", !options.add_seal.empty()}}),
      job);

  const std::string& passphrase_file = context.keyring.cipher().passphrase_file();
  job.root.passphrase_file = identity_of(passphrase_file);
  if (!options.signature.empty()) {
    hold_streams(job.inputs);
    sign_stream(job);
  } else if (!options.add_seal.empty()) {
    if (options.old_keys.empty()) job.demands.threshold = 0;
    job.demands.time = std::time(nullptr);
    job.demands.label = options.terms.label;
    add_seal(job, !options.operands.empty(), options.terms.serial, options.root);
  } else {
    sign_tree(job, options, passphrase_file);
  }
  if (!inputs.empty()) return job.finish(inputs.back().name);
  return job.finish(options.operands.empty() ? quote_path(options.root) : "the given paths");
}

void add_terms(Command& command, SignFilesOptions& options) {
  Terms& terms = options.terms;
  command.choice("--digest", "Of the files (default: sha256 or sha512, as strong as the key)",
                 {kHashNames.begin(), kHashNames.end()},
                 [&options](size_t place) { options.digest = static_cast<HashKind>(place); });
  command.repeatable("--exclude", "GLOB", "Leave these out, as gitignore does; repeatable",
                     terms.exclusions);
  command.flag("--modes", "Also sign permission bits and directories", terms.has_modes);
  command.text("--label", "TEXT", "What the list is of", terms.label);
  command.number("--serial", "Which release it is; later ones have higher numbers", terms.serial);
  command.time("--expires", "After this the list is stale", terms.expires);
}

}  // namespace

void add_sign_files(Command root) {
  auto [command, options] =
      root.add("sign-files", "Sign a tree of files, and seal the list",
               "gpusign sign-files -k release -C dist -o dist/SIGS.jsonl", run_sign_files);
  command.text("-k,--key", "KEY", "A name, fingerprint or file", options.key, Command::kRequired);
  command.operands("PATH", "Files and directories beneath ROOT (default: .)", options.operands);
  command.text("--files-from", "LIST", "More PATHs, one a line; - is stdin", options.files_from);
  command.flag("-0,--null", "LIST is from find -print0", options.zero_terminated);
  command.text("-o,--output", "SIGS", "Write the list here; .zst compresses (default: stdout)",
               options.output);
  command.flag("--seal-only", "Sign just the list, not each file", options.seal_only);
  add_terms(command, options);
  command.text("--from-sums", "FILE", "Sign what sha256sum or sha512sum listed", options.from_sums);
  command.text("--from-list", "SIGS", "Sign an old list anew, and hash only the PATHs again",
               options.from_list);
  command.text("--add-seal", "SIGS", "Check the tree against this list, and add a seal to it",
               options.add_seal);
  command.repeatable("--old-key", "KEY", "Trust this key for that list; repeatable",
                     options.old_keys);
  options.add_to(command, "Write FILE.sig for each file, and a list only with -o");
  command.flag("--force", "Replace SIGS despite errors, and another program's FILE.sig",
               options.force);
  command.shard({kSignFiles});
  command.engine_job(options);
}

}  // namespace gpusign
