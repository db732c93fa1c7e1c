// Makes a verifier check tokens too. Their text stays where it lies, as on the fast path.
#pragma once

#include "cli/records/handler.h"

namespace gpusign {

// With a time for `claims_at`, each token's `exp` and `nbf` must allow it, and other records fail.
std::unique_ptr<Handler> make_token_verifier(std::unique_ptr<Handler> verifier, KeySet& keys,
                                             std::optional<int64_t> claims_at);

}  // namespace gpusign
