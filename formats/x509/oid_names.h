// The names of well-known OIDs. libcrypto's would vary with its version and its configuration.
#pragma once

#include "formats/asn1/der.h"

namespace gpusign::x509 {

// "nameConstraints", or else the number.
std::string name_of_oid(Bytes oid);

// "nameConstraints (2.5.29.30)", or just the number.
std::string describe_oid(Bytes oid);

// The encoded content of an OID that a user gives as a number. Nothing if it is none.
std::optional<std::string> parse_oid(std::string_view dotted);

}  // namespace gpusign::x509
