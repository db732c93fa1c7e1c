// The grammar of the commands that stream records.
#include "cli/arguments/command.h"

namespace gpusign {
namespace {

void add_record_output(Command command, JobOptions& job) {
  command.output(job);
  command.choice("--format", "Default: by OUT's name (.gsa is an archive; .zst compresses)",
                 {"jsonl", "archive"}, [&job](size_t place) {
                   job.format = place == 0 ? Format::kJsonl : Format::kArchive;
                 });
}

void add_one_input(Command command, JobOptions& job, Command::Presence presence) {
  const auto set = [&job](const std::string& path) { job.inputs = {path}; };
  command.value("INPUT", "", "A manifest or archive; - is stdin", set, presence);
}

// What sign and verify have in common.
void add_manifests(Command command, JobOptions& job, std::string& root) {
  command.operands("INPUT", "Manifests or archives (default: stdin)", job.inputs);
  command.text("-C,--root", "ROOT", "Where records' \"file\" paths start (default: .)", root);
  command.shard(job.shard);
  command.engine_job(job);
}

void add_sign(Command root) {
  auto [command, options] =
      root.add("sign", "Sign every record of a manifest",
               "gpusign sign -k release manifest.jsonl -o signed.jsonl", run_sign);
  command.repeatable("-k,--key", "KEY", "A name, fingerprint or file; repeatable", options.keys);
  add_record_output(command, options.job);
  command.flag("--deterministic", "Use no randomness (ML-DSA, Dilithium and SLH-DSA only)",
               options.deterministic);
  add_manifests(command, options.job, options.root);
}

void add_verify(Command root) {
  auto [command, options] =
      root.add("verify", "Give a verdict on every signed record",
               "gpusign verify -k release.pem signed.jsonl --failures-only", run_verify);
  command.repeatable("-k,--key", "KEY", "Trust this key, not the keyring; repeatable",
                     options.keys);
  command.flag("--inline-keys", "Trust the key that each record carries", options.inline_keys);
  command.output(options.job);
  command.flag("--failures-only", "Leave out the valid records", options.failures_only);
  add_manifests(command, options.job, options.root);
}

void add_convert(Command root) {
  auto [command, job] = root.add("convert", "Convert between JSONL and the binary archive",
                                 "gpusign convert signed.jsonl -o signed.gsa.zst", run_convert);
  add_one_input(command, job, Command::kOptional);
  add_record_output(command, job);
  command.shard(job.shard);
  command.job(job);
}

void add_inspect(Command root) {
  auto [command, options] =
      root.add("inspect", "Describe a manifest or archive without verifying it",
               "gpusign inspect signed.gsa", run_inspect);
  add_one_input(command, options.job, Command::kRequired);
  command.flag("--json", "As a JSON object", options.json);
  command.job(options.job);
}

void add_merge(Command root) {
  auto [command, options] = root.add("merge", "Join the outputs of a job that ran with --shard",
                                     "gpusign merge part-*.jsonl -o signed.jsonl", run_merge);
  command.operands("INPUT", "Every shard's output, in any order (default: stdin)",
                   options.job.inputs);
  command.value("-k,--key", "KEY", "The key that seals a file set (default: from the keyring)",
                [&keys = options.keys](const std::string& key) { keys = {key}; });
  command.flag("--force", "Replace a file set's list although some files had errors",
               options.force);
  add_record_output(command, options.job);
  command.job(options.job);
}

}  // namespace

void add_record_commands(Command root) {
  for (const auto add : {add_sign, add_verify, add_convert, add_inspect, add_merge}) add(root);
}

}  // namespace gpusign
