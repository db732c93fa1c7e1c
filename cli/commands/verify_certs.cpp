// gpusign verify-certs: gives each X.509 certificate a verdict.
#include <ctime>

#include "cli/commands/commands.h"
#include "cli/shards/shards.h"

namespace gpusign {
namespace {

constexpr JobKind kVerifyCerts = {"verify-certs", JobKind::kVerdicts, "valid", "certificate"};

struct VerifyCertsOptions : JobOptions {
  std::vector<std::string> anchors;
  std::vector<std::string> untrusted;
  std::vector<std::string> crls;
  std::optional<x509::Time> time;  // Nothing for now.
  bool signature_only = false;
};

Exit run_verify_certs(const VerifyCertsOptions& options, const Context& context) {
  if (options.anchors.empty() && !options.signature_only) {
    throw UsageError("--ca is required; see 'gpusign verify-certs --help'");
  }
  if (options.signature_only && !options.crls.empty()) {
    throw UsageError("--signature-only would not enforce a --crl; give a CRL as INPUT to check it");
  }
  using Role = certs::TrustStore::Role;
  std::vector<Input> inputs;
  std::vector<Role> roles;
  const auto add = [&](const std::vector<std::string>& paths, std::optional<Role> role) {
    for (const std::string& path : paths) inputs.push_back(check_input(path, true));
    if (role) roles.resize(inputs.size(), *role);
  };
  add(options.anchors, Role::kAnchors);
  add(options.untrusted, Role::kUntrusted);
  add(options.crls, Role::kCrls);
  add(options.inputs.empty() ? std::vector<std::string>{"-"} : options.inputs, std::nullopt);
  if (std::ranges::count(inputs, "-", &Input::path) > 1) {
    throw UsageError("standard input can be read only once");
  }

  Job job(kVerifyCerts, options, context.keyring, std::move(inputs));
  ShardWriter* shard = ShardWriter::wrap(
      job, context.shard,
      {{"--at @" + std::to_string(options.time.value_or(0)), options.time.has_value()},
       {"--signature-only", options.signature_only},
       {"--failures-only", options.failures_only},
       {"--allow-empty", options.allow_empty}});
  const certs::Policy policy = {options.time.value_or(std::time(nullptr)), options.signature_only,
                                options.anchors.empty() && options.untrusted.empty()};
  certs::Verification verification(job, policy, std::move(roles));
  shard != nullptr ? run_certificate_shard(*shard, verification) : verification.run();
  return job.finish(verification.inputs().size() == 1 ? job.inputs.back().name : "any input");
}

}  // namespace

void add_verify_certs(Command root) {
  auto [command, options] =
      root.add("verify-certs", "Give a verdict on every X.509 certificate",
               "gpusign verify-certs --ca root.pem --crl ca.crl leaves.pem --failures-only",
               run_verify_certs);
  command.operands("INPUT", "PEM or DER files, or directories (default: stdin)", options.inputs);
  command.repeatable("--ca", "FILE", "Trust these certificates; repeatable", options.anchors);
  command.repeatable("--untrusted", "FILE", "Intermediates to build paths from; repeatable",
                     options.untrusted);
  command.repeatable("--crl", "FILE", "Enforce these revocation lists; repeatable", options.crls);
  command.value("--at", "TIME", "As 2030-01-31T12:00:00Z or @SECONDS (default: now)",
                [&time = options.time](const std::string& text) {
                  time = x509::parse_time(text);
                  if (time) return;
                  throw UsageError("'" + text + "' is not a time such as 2030-01-31, " +
                                   "2030-01-31T12:00:00Z or @1896091200");
                });
  command.flag("--signature-only", "Check only each input's own signature; needs no --ca",
               options.signature_only);
  command.output(options);
  command.flag("--failures-only", "Leave out the valid certificates", options.failures_only);
  command.shard(kVerifyCerts);
  command.engine_job(options);
}

}  // namespace gpusign
