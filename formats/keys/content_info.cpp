#include "formats/keys/content_info.h"

#include "formats/asn1/der.h"

namespace gpusign {
namespace {

// The OID of a content type, 1.2.840.113549.1.7.x, without its last arc.
constexpr std::string_view kContentType = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07";
constexpr std::string_view kPfxVersion = "\x02\x01\x03";

}  // namespace

Bytes inside_sequence(Bytes value) {
  if (value.size() < 2 || value[0] != der::kSequence) return {};
  const size_t header = value[1] < 0x80 ? 2 : 2 + (value[1] & 0x7f);
  return header <= std::min(value.size(), der::kMaxHeaderBytes) ? value.subspan(header) : Bytes();
}

bool starts_as_pkcs7(Bytes value) {
  return as_text(inside_sequence(value)).starts_with(kContentType);
}

bool starts_as_pkcs12(Bytes value) {
  const Bytes fields = inside_sequence(value);
  return as_text(fields).starts_with(kPfxVersion) &&
         starts_as_pkcs7(fields.subspan(kPfxVersion.size()));
}

}  // namespace gpusign
