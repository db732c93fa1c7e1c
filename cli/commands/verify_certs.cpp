// gpusign verify-certs: gives each X.509 certificate a verdict.
#include <ctime>

#include "cli/commands/commands.h"
#include "cli/shards/shards.h"
#include "formats/x509/oid_names.h"

namespace gpusign {
namespace {

constexpr JobKind kVerifyCerts = {"verify-certs", JobKind::kVerdicts, "valid", "certificate"};

struct VerifyCertsOptions : JobOptions {
  std::vector<std::string> anchors;
  std::vector<std::string> untrusted;
  std::vector<std::string> crls;
  std::optional<x509::Time> time;  // Nothing for now.
  std::vector<std::string> policies;
  certs::Rules rules;  // Those that an option sets by itself.
};

// The options that ask something of a path, as a shard's note spells them.
std::string demands_of(const certs::Rules& rules) {
  std::string words;
  if (rules.requires_crl) words += " --require-crl";
  if (rules.purpose) words += " --purpose " + der::dotted_oid(as_bytes(rules.purpose->oid));
  for (const std::string& policy : rules.policies)
    words += " --policy " + der::dotted_oid(as_bytes(policy));
  if (rules.days_to_last != 0) words += " --expires-within " + std::to_string(rules.days_to_last);
  if (rules.allows_precertificates) words += " --allow-precert";
  return words.erase(0, 1);
}

certs::Rules rules_of(const VerifyCertsOptions& options, const Context& context) {
  certs::Rules rules = options.rules;
  rules.time = options.time.value_or(std::time(nullptr));
  rules.input_is_anchor = options.anchors.empty() && options.untrusted.empty();
  // A shard cannot know whether merge will be asked for a report.
  rules.takes_census = !options.report.empty() || context.shard;
  for (const std::string& policy : options.policies) {
    std::optional<std::string> encoded = x509::parse_oid(policy);
    if (!encoded)
      throw UsageError("--policy: '" + policy + "' is not an OID such as 2.23.140.1.2.1");
    rules.policies.insert(std::move(*encoded));
  }
  if (options.anchors.empty() && !rules.signature_only) {
    throw UsageError("--ca is required; see 'gpusign verify-certs --help'");
  }
  if (rules.signature_only && !options.crls.empty()) {
    throw UsageError("--signature-only would not enforce a --crl; give a CRL as INPUT to check it");
  }
  if (rules.signature_only && !demands_of(rules).empty()) {
    throw UsageError("--signature-only checks no path, so leave out " + demands_of(rules));
  }
  return rules;
}

void add_demands(Command& command, VerifyCertsOptions& options) {
  certs::Rules& rules = options.rules;
  command.flag("--require-crl", "Fail a certificate that no usable CRL covers", rules.requires_crl);
  command.value("--purpose", "PURPOSE", std::string(certs::Purpose::kNames) + " or an OID",
                [&rules](const std::string& text) {
                  rules.purpose = certs::Purpose::parse(text);
                  if (rules.purpose) return;
                  throw UsageError("'" + text + "' is not " + std::string(certs::Purpose::kNames) +
                                   " or an OID");
                });
  command.repeatable("--policy", "OID", "Need this policy, or another given; repeatable",
                     options.policies);
  command.days("--expires-within", "Fail a path that ends within so many days", rules.days_to_last);
  command.flag("--allow-precert", "Accept the precertificates of a CT log",
               rules.allows_precertificates);
}

Exit run_verify_certs(const VerifyCertsOptions& options, const Context& context) {
  const certs::Rules rules = rules_of(options, context);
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
       {demands_of(rules), !demands_of(rules).empty()},
       {"--details", rules.shows_details},
       {"--signature-only", rules.signature_only},
       {"--failures-only", options.failures_only},
       {"--allow-empty", options.allow_empty}});
  certs::Verification verification(job, rules, std::move(roles));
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
  command.time("--at", "As 2030-01-31T12:00:00Z or @SECONDS (default: now)", options.time);
  add_demands(command, options);
  command.flag("--signature-only", "Check only each input's own signature; needs no --ca",
               options.rules.signature_only);
  command.output(options);
  command.flag("--details", "Add dates, algorithms, the chain and revocation",
               options.rules.shows_details);
  command.flag("--failures-only", "Leave out the valid certificates", options.failures_only);
  command.shard({kVerifyCerts});
  command.engine_job(options);
}

}  // namespace gpusign
