// Distinguished names: how they are compared, and how they are shown.
#pragma once

#include <functional>

#include "formats/asn1/der.h"

namespace gpusign::x509 {

// The encoded OIDs of two attribute types.
inline constexpr std::string_view kCommonName = "\x55\x04\x03";
inline constexpr std::string_view kEmailAddress = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x01";

// Reads a Name and checks its structure. Returns its content, which the functions below take.
Bytes read_name(der::Reader& reader);

// A key that is equal for names that match (RFC 5280, 7.1): those that differ only in string type,
// ASCII case, runs of white space, or the order within a relative name.
std::string comparable_name(Bytes name);
// Appends the key of one RelativeDistinguishedName, given its content. A name's key is these in
// turn.
void append_comparable_rdn(std::string& out, Bytes rdn);

// Visits the text of each attribute of one type. It is empty if the value is no sound string.
void for_each_value(Bytes name, std::string_view oid,
                    const std::function<void(std::string_view)>& visit);

// Appends "CN=leaf,O=Example" (RFC 4514). It is UTF-8, with any ASCII control escaped.
void append_name(std::string& out, Bytes name);

// The same text, cut short if it is long; and that in quotes, for a message.
std::string brief_name(Bytes name);
inline std::string quote_name(Bytes name) { return '\'' + brief_name(name) + '\''; }

}  // namespace gpusign::x509
