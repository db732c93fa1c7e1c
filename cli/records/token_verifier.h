// Makes a verifier check tokens too. Their text stays where it lies, as on the fast path.
#pragma once

#include "cli/records/handler.h"

namespace gpusign {

struct ClaimRules {
  bool enforced = false;  // Each token's `exp` and `nbf` must allow the time. Other records fail.
  std::optional<int64_t> time;  // Without one, the time at which the token is judged.
};

std::unique_ptr<Handler> make_token_verifier(std::unique_ptr<Handler> verifier, KeySet& keys,
                                             ClaimRules claims);

}  // namespace gpusign
