// gpusign verify: gives each record a verdict.
#include "cli/commands/commands.h"
#include "cli/records/payload_filter.h"
#include "cli/records/record_worker.h"
#include "cli/records/token_verifier.h"
#include "cli/records/verifier.h"
#include "cli/shards/shards.h"

namespace gpusign {
namespace {

constexpr JobKind kVerify = {"verify", JobKind::kVerdicts, "valid"};
constexpr JobKind kFilter = {"verify", JobKind::kPayloads, "valid", "record", "--payloads"};

struct VerifyOptions : JobOptions {
  std::vector<std::string> keys;
  std::string root = ".";
  bool inline_keys = false;
  bool payloads = false;
  bool claims = false;
  std::optional<int64_t> time;
};

Exit run_verify(const VerifyOptions& options, const Context& context) {
  if (options.payloads && options.failures_only) {
    throw UsageError("--payloads writes no verdicts, so it takes no --failures-only");
  }
  if (options.time && !options.claims) throw UsageError("--at goes with --claims");
  KeySet keys(context.keyring, options.keys, Need::kPublic);
  const Root root(options.root);
  Job job(options.payloads ? kFilter : kVerify, options, context.keyring,
          check_inputs(options.inputs), &keys);
  for (Input& input : job.inputs) input.kind = InputKind::kRecordsOrTokens;
  ShardWriter* shard = ShardWriter::wrap(
      job, context.shard,
      {{"--inline-keys", options.inline_keys},
       {"--failures-only", options.failures_only},
       {"--claims", options.claims},
       {"--at @" + std::to_string(options.time.value_or(0)), options.time.has_value()}});
  std::vector<const Algorithm*> algorithms;
  for (const KnownKey* given : keys.given()) algorithms.push_back(given->key.algorithm);
  if (!options.inline_keys) prepare_for(algorithms);
  job.engine.start();
  VerifierSetup setup = {keys, root, job.outputs, options.inline_keys, options.quiet, {}};
  const auto make = [&] {
    auto verifier = make_token_verifier(make_verifier(setup), keys, {options.claims, options.time});
    return options.payloads ? make_payload_filter(std::move(verifier)) : std::move(verifier);
  };
  shard != nullptr ? run_record_shard(*shard, make) : run_records(job, job.inputs, make);
  return job.finish();
}

}  // namespace

void add_verify(Command root) {
  auto [command, options] =
      root.add("verify", "Give a verdict on every signed record",
               "gpusign verify -k release.pem signed.jsonl --failures-only", run_verify);
  command.repeatable("-k,--key", "KEY", "Trust this key, not the keyring; repeatable",
                     options.keys);
  command.flag("--inline-keys", "Trust the key that each record carries", options.inline_keys);
  command.output(options);
  command.flag("--failures-only", "Leave out the valid records", options.failures_only);
  command.flag("--payloads", "Write the valid messages, not verdicts", options.payloads);
  command.flag("--claims", "Enforce each token's exp and nbf", options.claims);
  command.time("--at", "The time for --claims (default: now)", options.time);
  command.operands("INPUT", "Manifests, archives or tokens (default: stdin)", options.inputs);
  command.text("-C,--root", "ROOT", "Where records' \"file\" paths start (default: .)",
               options.root);
  command.shard({kFilter, kVerify});
  command.engine_job(options);
}

}  // namespace gpusign
