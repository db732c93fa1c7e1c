// gpusign verify-certs: its options, already parsed, and its entry point.
#pragma once

#include "cli/arguments/command.h"
#include "formats/x509/time.h"

namespace gpusign {

struct VerifyCertsOptions {
  JobOptions job;
  std::vector<std::string> anchors;
  std::vector<std::string> untrusted;
  std::vector<std::string> crls;
  std::optional<x509::Time> time;  // Nothing for now.
  bool signature_only = false;
  bool failures_only = false;
};

Exit run_verify_certs(const VerifyCertsOptions& options);

void add_certificate_commands(Command root);

}  // namespace gpusign
