// What CRLs say about a certificate.
#pragma once

#include "cli/certs/graph.h"

namespace gpusign::certs {

// Fills in all that does not depend on other objects. `list` has its file and its encoding.
void prepare_crl(RevocationList& list, const Policy& policy);

// What is wrong with the CRL itself, given its link: "is out of date since…".
Problem assess_crl(const RevocationList& list);

// Such a problem, as one of each certificate that the CRL covers.
Problem inherit_from_crl(const RevocationList& list, const Problem& problem);

// Null if every CRL under the issuer's name is usable, and none that applies lists the serial
// number. The CRLs of the `signer` key apply, or if it has none, those of all keys with that name.
const Problem* check_revocation(const Name& issuer, const Authority* signer, Bytes serial);

}  // namespace gpusign::certs
