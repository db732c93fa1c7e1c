// What CRLs say about a certificate.
#pragma once

#include "cli/certs/graph.h"

namespace gpusign::certs {

// Fills in all that does not depend on other objects. `list` has its file and its encoding.
void prepare_crl(RevocationList& list, const Policy& policy);

// What is wrong with the CRL itself, given its link: "is out of date since…".
Failure assess_crl(const RevocationList& list);

// Such a problem, as one of each certificate that the CRL covers.
Failure inherit_from_crl(const RevocationList& list, const Failure& problem);

// Why a certificate is revoked, or a CRL under its issuer's name is unusable; else null. Which of
// the issuer's keys signed a CRL does not matter (RFC 5280, 6.3.3).
const Failure* check_revocation(const Name& issuer, Bytes serial);

}  // namespace gpusign::certs
