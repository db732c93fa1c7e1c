// Recognises PKCS#7 (RFC 2315) and PKCS#12 (RFC 7292) by the ContentInfo near their start. Only the
// first bytes are looked at, so the rest may be BER, damaged or not yet read.
#pragma once

#include "gpu/text/encoding.h"

namespace gpusign {

// No byte after these changes an answer.
inline constexpr size_t kContentInfoHeadBytes = 32;

// What follows the tag and length of a SEQUENCE, whatever that length says. Empty for another type.
Bytes inside_sequence(Bytes value);

bool starts_as_pkcs7(Bytes value);
bool starts_as_pkcs12(Bytes value);

}  // namespace gpusign
