// The handler that finds each record's key among the trusted ones, and gives the record a verdict.
#pragma once

#include "cli/job/outputs.h"
#include "cli/job/root.h"
#include "cli/job/signature_hint.h"
#include "cli/records/handler.h"

namespace gpusign {

// What the verifiers of one job share.
struct VerifierSetup {
  KeySet& keys;
  const Root& root;
  const Outputs& outputs;
  bool inline_keys;  // The key that a record carries is trusted.
  bool quiet;
  LookalikeHint hint;
};

std::unique_ptr<Handler> make_verifier(VerifierSetup& setup);

}  // namespace gpusign
