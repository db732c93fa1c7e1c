// Tells a damaged certificate from damage that may hide a CRL. Among trusted files the first can be
// left out, and the second cannot.
#pragma once

#include "formats/x509/bundle_found.h"
#include "gpu/text/encoding.h"

namespace gpusign::x509 {

// Whether the first fields of a CRL stand anywhere in these bytes. It takes linear time.
bool holds_crl_fields(Bytes bytes);

// kCertificate if DER that could not be used is labelled or begins as one, and shows no sign of a
// CRL or a PKCS#7 bundle. It may be cut short.
Loss loss_of(Bytes damaged, Label label);

}  // namespace gpusign::x509
