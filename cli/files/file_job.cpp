#include "cli/files/file_job.h"

#include "cli/keys/withdrawn.h"
#include "cli/system/staged_file.h"
#include "formats/json/safe_string.h"
#include "formats/text/file_path.h"

namespace gpusign {

FileJob::FileJob(JobKind kind, const FileOptions& options, Need need, std::span<const Input> inputs)
    : compressed(output_format_of(options.job).compressed),
      keys(options.job.keyring, options.keys, need),
      root(options.root),
      run(kind, options.job, inputs, &keys),
      engine(run.engine()),
      pool(run.pool()) {
  if (compressed) run.expect_binary_output();
  if (need == Need::kSecret && !keys.given().front()->key.prehash_oid.empty()) {
    throw UsageError(why_prehash_only(keys.given().front()->key));
  }
  std::vector<std::string> names = run.temporary_names();
  names.push_back(options.job.output.empty() ? "-" : options.job.output);
  if (!options.job.report.empty()) names.push_back(options.job.report);

  // By path and not by inode, since another hard link to an old output is a file like any other.
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    if (auto path = locate(name, "/dev/stdout")) paths.push_back(std::move(*path));
  }
  outputs_ = PathSet(std::move(paths));
}

std::optional<std::string> FileJob::locate(const std::string& name, const char* standard) const {
  const std::string real = real_name(name == "-" ? standard : name);
  return real.empty() ? std::nullopt : root.relative(real);
}

Walker FileJob::walk(const PathSet& named) {
  return {root, pool, named,
          [this](const Node& node) { run.note_failure("cannot read " + quote_path(node.path)); }};
}

void FileJob::count_stray_links(std::span<const Probe> probes) {
  for (const Probe& probe : probes) {
    if (probe.leads_outside && stray_links_++ == 0) first_stray_link_ = probe.node.path;
  }
}

bool admit_list(Run& run, uint64_t entries, bool force) {
  if (run.lacks_records()) return false;
  if (run.shard() != nullptr || run.tally().count(Verdict::kError) == 0)
    return !run.withholds_output();
  if (entries == 0) {
    run.withhold_output("nothing was signed, so no list is written");
  } else if (run.output().replaces_content() && !force) {
    run.withhold_output(
        "the list would be incomplete, so the earlier one is left as it was; --force replaces it");
  }
  return !run.withholds_output();
}

void FileJob::keep_shard_out_of(const PathSet& walked) {
  if (run.shard() == nullptr) return;
  for (const std::string& path : outputs()) {
    if (!walked.covers(path) || is_staged_name(path)) continue;
    throw UsageError(
        "refusing to write a shard's output to " + quote_path(path) +
        ": the other shards would take it for a file of the set; write it outside the tree");
  }
}

void FileJob::divide(const PathSet& named, bool detached) {
  keep_shard_out_of(named);
  if (ShardWriter* shard = run.shard())
    range = divide_tree(root, pool, named, detached, shard->note);
}

Exit FileJob::finish(const std::string& where) {
  // A zstd file needs a frame, even if no page had text.
  if (compressed && !run.withholds_output()) run.write_lines({}, Compressor().frame({}));
  if (stray_links_ != 0) {
    const std::string others = " and " + std::to_string(stray_links_ - 1) + " more lead";
    say("warning: the link " + quote_path(first_stray_link_) +
        (stray_links_ == 1 ? " leads" : others) +
        " outside the given paths; a link is signed as its text, and not what it leads to");
  }
  return run.finish(where);
}

void Page::count(Reason reason, const std::string& detail) {
  tally.add(reason);
  if (!detail.empty()) errors_.push_back(detail);
}

void Page::add_verdict(std::optional<std::string_view> path, uint64_t number, Reason reason,
                       const std::string& detail) {
  count(reason, detail);
  if (failures_only_ && reason == Reason::kNone) return;
  text += '{';
  if (path) {
    append_exact_member(text, "path", shown_path(*path));
    text += ',';
  }
  text.append(R"("n":)").append(std::to_string(number));
  text.append(R"(,"verdict":")").append(name_of(verdict_of(reason))) += '"';
  if (reason != Reason::kNone) text.append(R"(,"reason":")").append(name_of(reason)) += '"';
  if (!detail.empty()) {
    text += R"(,"detail":)";
    append_safe_string(text, detail);
  }
  text += "}\n";
}

void Page::close() {
  closed_ = text;
  if (!job_.compressed || text.empty()) return;
  if (!compressor_) compressor_.emplace();
  closed_ = compressor_->frame(text);
}

void Page::deliver() {
  if (!closed_) close();
  for (const std::string& error : errors_) job_.run.show_error(error);
  job_.run.write_lines(text, closed_.value_or(""));
  job_.run.add(tally);
  job_.run.show_progress(shown.value_or(job_.run.tally().records()), reach);
  text.clear();
  tally = {};
  errors_.clear();
  closed_.reset();
}

void KeyedBatch::clear() {
  batch_.clear();
  keys_.clear();
}

void KeyedBatch::add(const KnownKey& key, std::string_view message, std::string_view signature,
                     MessageSource* source) {
  Item item;
  item.key = keys_.add(batch_, key, *key.key.algorithm);
  item.message = batch_.add(as_bytes(message));
  item.signature = batch_.add(as_bytes(signature));
  item.source = source;
  batch_.items.push_back(item);
}

void KeyedBatch::process(Engine& engine, uint64_t items_to_follow, Tally& tally) {
  if (batch_.items.empty()) return;
  warn_if_withdrawn(batch_);
  batch_.items_to_follow = items_to_follow;
  keys_.give_leaves(batch_);
  (engine.process(batch_) == Backend::kGpu ? tally.used_gpu : tally.used_cpu) = true;
  for (const Item& item : batch_.items) {
    if (item.status == Status::kBadKey) throw UsageError(describe_bad_key(batch_, item));
    const bool answered =
        item.status == Status::kOk || keys_.why_no_leaf(item) != nullptr ||
        (item.status == Status::kBadSignature && batch_.operation == Operation::kVerify) ||
        (item.status == Status::kUnreadable && item.source != nullptr);
    if (!answered) throw EngineError("the engine left a file without an answer");
  }
}

}  // namespace gpusign
