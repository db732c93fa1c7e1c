// The handler that makes each record's message the payload of a token.
#pragma once

#include "cli/records/handler.h"

namespace gpusign {

// What the token signers of one job share.
struct TokenSignerSetup {
  // Throws UsageError unless `keys` has one key, which can sign tokens. `typ` may be empty.
  TokenSignerSetup(const KeySet& keys, const std::string& typ, bool is_deterministic);

  const KnownKey& key;
  const std::string header;  // In base64url.
  const bool deterministic;
};

std::unique_ptr<Handler> make_token_signer(const TokenSignerSetup& setup);

}  // namespace gpusign
