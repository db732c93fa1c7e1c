#pragma once

#include <string>

#include "cli/job/outcome.h"

namespace gpusign::certs {

// What is wrong with a certificate, if anything.
struct Problem {
  explicit operator bool() const { return reason != Reason::kNone; }
  [[nodiscard]] bool is_error() const { return verdict_of(reason) == Verdict::kError; }

  Reason reason = Reason::kNone;
  std::string text;  // It lacks its subject, which may be any certificate on a path: "expired on…".
};

}  // namespace gpusign::certs
