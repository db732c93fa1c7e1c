// The grammar of verify-certs.
#include "cli/certs/verify_certs.h"

namespace gpusign {

void add_certificate_commands(Command root) {
  auto [command, options] =
      root.add("verify-certs", "Give a verdict on every X.509 certificate",
               "gpusign verify-certs --ca root.pem --crl ca.crl leaves.pem --failures-only",
               run_verify_certs);
  command.operands("INPUT", "PEM or DER files, or directories (default: stdin)",
                   options.job.inputs);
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
  command.output(options.job);
  command.flag("--failures-only", "Leave out the valid certificates", options.failures_only);
  command.shard(options.job.shard);
  command.engine_job(options.job);
}

}  // namespace gpusign
