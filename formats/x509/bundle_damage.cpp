#include "formats/x509/bundle_damage.h"

#include "formats/asn1/der.h"
#include "formats/keys/content_info.h"
#include "formats/x509/time.h"

namespace gpusign::x509 {
namespace {

constexpr std::string_view kVersionField = "\xa0\x03\x02\x01";

bool starts_with(Bytes bytes, uint8_t tag) { return !bytes.empty() && bytes.front() == tag; }

// What follows the SEQUENCE at the front. Empty if there is none, or it is cut short.
Bytes after_sequence(Bytes bytes) {
  const Bytes inside = inside_sequence(bytes);
  if (inside.empty()) return {};
  size_t length = bytes[1] < 0x80 ? bytes[1] : 0;
  for (const uint8_t* digit = &bytes[2]; digit != inside.data(); ++digit) {
    length = length << 8 | *digit;
  }
  return inside.subspan(std::min(length, inside.size()));
}

// What follows an algorithm and an issuer: a time in a CRL, and a SEQUENCE of two in a certificate.
Bytes after_issuer(Bytes fields) {
  if (!starts_with(inside_sequence(fields), der::kOid)) return {};
  return after_sequence(after_sequence(fields));
}

bool starts_as_certificate(Bytes bytes) {
  const Bytes fields = inside_sequence(inside_sequence(bytes));
  if (as_text(fields).starts_with(kVersionField)) return true;
  if (fields.size() < 2 || fields[0] != der::kInteger) return false;
  const Bytes after_serial = fields.subspan(std::min<size_t>(2 + fields[1], fields.size()));
  return starts_with(after_issuer(after_serial), der::kSequence);
}

}  // namespace

bool holds_crl_fields(Bytes bytes) {
  for (; !bytes.empty(); bytes = bytes.subspan(1)) {
    if (next_is_time(der::Reader(after_issuer(bytes)))) return true;
  }
  return false;
}

Loss loss_of(Bytes damaged, Label label) {
  const bool is_certificate = label == Label::kCertificate
                                  ? !starts_as_pkcs7(damaged)
                                  : label == Label::kNone && starts_as_certificate(damaged);
  return is_certificate && !holds_crl_fields(damaged) ? Loss::kCertificate : Loss::kUnknown;
}

}  // namespace gpusign::x509
