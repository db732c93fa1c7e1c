// Distinguished names: how they are compared, and how they are shown.
#pragma once

#include "formats/asn1/der.h"

namespace gpusign::x509 {

// Reads a Name and checks its structure. Returns its content, which the functions below take.
Bytes read_name(der::Reader& reader);

// A key that is equal for names that differ only in string type, ASCII case or runs of white space.
std::string comparable_name(Bytes name);

// Appends "CN=leaf,O=Example" (RFC 4514). It is UTF-8, with any ASCII control escaped.
void append_name(std::string& out, Bytes name);

// A name for a message: in quotes, and cut short if it is long.
std::string quote_name(Bytes name);

}  // namespace gpusign::x509
