// What the options of verify-certs ask of every path: the inputs of RFC 5280, 6.1.1.
#pragma once

#include <set>

#include "cli/certs/purpose.h"

namespace gpusign::certs {

struct Rules {
  x509::Time time = 0;
  bool signature_only = false;
  // Whether any CA of the input may be an issuer: with `signature_only`, if the options name none.
  bool input_is_anchor = false;
  bool requires_crl = false;
  bool allows_precertificates = false;
  std::optional<Purpose> purpose;
  // The user-initial-policy-set, as encoded OIDs. Unless it is empty, a path needs one of them.
  std::set<std::string, std::less<>> policies;
  uint32_t days_to_last = 0;  // A path must not end within so many days.

  // What must be known of a path beyond its verdict: its certificates, or only its algorithms.
  bool shows_details = false;
  bool takes_census = false;
};

}  // namespace gpusign::certs
