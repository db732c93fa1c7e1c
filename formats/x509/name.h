// Distinguished names: how they are compared, and how they are shown.
#pragma once

#include "formats/asn1/der.h"

namespace gpusign::x509 {

// Checks the structure of the next value, and returns the content that the others here take.
Bytes read_name(der::Reader& reader);

// Equal for names that differ only in string type, ASCII letter case or runs of white space.
std::string comparable_name(Bytes name);

// Appends "CN=leaf,O=Example" (RFC 4514). It is UTF-8, with any ASCII control escaped.
void append_name(std::string& out, Bytes name);

// The same in quotes, and cut short if it is long, for a message.
std::string quote_name(Bytes name);

}  // namespace gpusign::x509
