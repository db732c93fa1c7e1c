#include "cli/certs/verify_certs.h"

#include <algorithm>
#include <ctime>

#include "cli/certs/passes.h"
#include "cli/certs/revocation.h"

namespace gpusign {
namespace certs {
namespace {

// Everything that is read: the files of the three options, then the inputs proper.
class Sources {
 public:
  explicit Sources(const VerifyCertsOptions& options) {
    add(options.anchors, TrustStore::Role::kAnchors);
    add(options.untrusted, TrustStore::Role::kUntrusted);
    add(options.crls, TrustStore::Role::kCrls);
    for (const std::string& path : options.job.inputs) all_.push_back(check_input(path, true));
    if (options.job.inputs.empty()) all_.push_back(check_input("-"));
    if (std::count_if(all_.begin(), all_.end(), [](const Input& in) { return in.path == "-"; }) >
        1) {
      throw UsageError("standard input can be read only once");
    }
  }

  [[nodiscard]] std::span<const Input> all() const { return all_; }
  [[nodiscard]] std::span<Input> inputs() { return std::span(all_).subspan(roles_.size()); }

  void load(TrustStore& store, const Outputs& outputs) const {
    for (size_t i = 0; i < roles_.size(); ++i) store.load(all_[i], roles_[i], outputs);
  }

 private:
  void add(const std::vector<std::string>& paths, TrustStore::Role role) {
    for (const std::string& path : paths) {
      all_.push_back(check_input(path, true));
      roles_.push_back(role);
    }
  }

  std::vector<Input> all_;
  std::vector<TrustStore::Role> roles_;
};

Outputs outputs_of(const Run& run) {
  Outputs outputs{run.targets(), {}};
  for (const std::string& name : run.temporary_names()) {
    if (const std::optional<FileIdentity> file = identity_of(name))
      outputs.temporaries.push_back(*file);
  }
  return outputs;
}

// A damaged CRL may cover no certificate just because it is damaged. So each is named, and if
// nothing else has failed, it gets a verdict of its own. For a shard only merge can tell that.
void report_unusable_crls(const TrustGraph& graph, Run& run, VerdictWriter& writer) {
  std::vector<Entry> entries;
  for (const RevocationList& list : graph.crls()) {
    const Problem problem = assess_crl(list);
    if (!problem) continue;
    Entry& entry = entries.emplace_back();
    entry.file = list.file;
    entry.kind = Entry::kCrl;
    entry.parsed.issuer = list.crl.issuer;
    entry.fail(problem.reason, "the CRL " + problem.text);
  }
  const bool needs_verdicts = run.tally().exit_status() == Exit::kOk;
  Descriptions descriptions;
  descriptions.describe(entries, writer.style());
  std::string lines;
  Tally tally;
  for (size_t i = 0; i < entries.size(); ++i) {
    Entry& entry = entries[i];
    if (!needs_verdicts || verdict_of(entry.reason) != Verdict::kError) {
      say(std::string(entry.file) + ": " + entry.detail);
    }
    if (!needs_verdicts) continue;
    entry.number = writer.next_number();
    writer.render(entry, descriptions[i], lines, tally);
  }
  writer.write(lines);
  if (ShardWriter* shard = run.shard()) {
    shard->note.last_resort = counts_of(tally);
    run.exit_with_at_least(tally.exit_status());
  } else {
    writer.count(tally);
  }
}

bool has_unusable_crl(const TrustStore& store) {
  return std::ranges::any_of(store.view().graph.crls(), [](const RevocationList& list) {
    return static_cast<bool>(assess_crl(list));
  });
}

void describe_options(const VerifyCertsOptions& options, ShardWriter& shard) {
  if (options.time) shard.add_option("--at @" + std::to_string(*options.time));
  shard.add_option("--signature-only", options.signature_only);
  shard.add_option("--failures-only", options.failures_only);
  shard.add_option("--allow-empty", options.job.allow_empty);
}

// Judges the shard's own part. It reads the rest only if something there could change a verdict.
void judge_part(const Verification& shared, std::span<Input> inputs, const Outputs& outputs,
                bool allow_empty, Run& run) {
  ShardNote& note = run.shard()->note;
  note.keys = shared.store.digest();
  note.piped = hold_streams(inputs);
  uint64_t total = 0;
  FileWalk first(inputs, outputs, allow_empty, Division::whole());
  while (const std::optional<BundleFile> file = first.next()) {
    total += Division::weight_of(file->size.value_or(0));
  }
  Likeness likeness(total);
  FileWalk second(inputs, outputs, allow_empty, Division::whole());
  while (const std::optional<BundleFile> file = second.next()) {
    likeness.add(file->size.value_or(0), [&] { return open_bundle(*file); });
  }
  second.expect_same_as(first);
  note.input = likeness.hex();

  const Division own(note, total);
  Feed feed(inputs, outputs, allow_empty, own);
  note.line_feeds = judge_input(shared, feed);
  feed.walk().expect_same_as(first);
  if (feed.cut_short()) note.line_feeds.reset();
  if (!feed.failure().empty()) run.note_failure(feed.failure());
  note.continues = feed.continues();
  note.origin = shared.writer.origin();
  const bool reports_crls = note.index == note.count;
  if (!shared.spool.is_used() && !(reports_crls && has_unusable_crl(shared.store))) return;
  for (const Division& others : {own.earlier(), own.later()}) {
    Feed rest(inputs, outputs, allow_empty, others);
    collect_issuers(shared, rest);
    rest.walk().expect_same_as(first);
  }
}

Exit verify(const VerifyCertsOptions& options) {
  if (options.anchors.empty() && !options.signature_only) {
    throw UsageError("--ca is required; see 'gpusign verify-certs --help'");
  }
  if (options.signature_only && !options.crls.empty()) {
    throw UsageError("--signature-only would not enforce a --crl; give a CRL as INPUT to check it");
  }
  Sources sources(options);
  Run run({"verify-certs", "valid", true, "certificate"}, options.job, sources.all());
  VerdictWriter writer(run, {options.failures_only, options.signature_only,
                             output_format_of(options.job).compressed});
  TrustStore store({options.time.value_or(std::time(nullptr)), options.signature_only,
                    options.anchors.empty() && options.untrusted.empty()});
  const Outputs outputs = outputs_of(run);
  sources.load(store, outputs);

  Spool spool;
  Engine& engine = run.engine();
  const Verification shared{engine, run.pool(), run.workers(), store, writer, spool};
  ShardWriter* shard = run.shard();
  if (shard != nullptr) {
    describe_options(options, *shard);
    judge_part(shared, sources.inputs(), outputs, options.job.allow_empty, run);
  } else {
    Feed feed(sources.inputs(), outputs, options.job.allow_empty);
    judge_input(shared, feed);
  }

  SignatureChecker checker(engine, run.pool());
  Tally back_ends;
  store.complete(checker, back_ends);
  run.add(back_ends);
  judge_spool(shared);

  if (!run.lacks_records()) {
    if (shard == nullptr || shard->note.index == shard->note.count) {
      report_unusable_crls(store.view().graph, run, writer);
    }
    writer.finish();
  }
  return run.finish(sources.inputs().size() == 1 ? sources.inputs().front().name : "any input");
}

}  // namespace
}  // namespace certs

Exit run_verify_certs(const VerifyCertsOptions& options) { return certs::verify(options); }

}  // namespace gpusign
