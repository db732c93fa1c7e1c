#include "formats/x509/signed.h"

#include "formats/x509/name.h"
#include "formats/x509/oid_names.h"

namespace gpusign::x509 {
namespace {

Known identify(Bytes oid) {
  constexpr std::string_view kPoison = "\x2b\x06\x01\x04\x01\xd6\x79\x02\x04\x03";
  if (as_text(oid) == kPoison) return Known::kPrecertificatePoison;
  const bool is_standard = oid.size() == 3 && oid[0] == 0x55 && oid[1] == 0x1d &&
                           Known{oid[2]} < Known::kPrecertificatePoison;
  return is_standard ? Known{oid[2]} : Known::kOther;
}

}  // namespace

AlgorithmId read_algorithm(der::Reader& reader) {
  const der::Value value = reader.read_value(der::kSequence);
  der::Reader fields = fields_of(value.content);
  AlgorithmId algorithm{value.whole, fields.read_encoded_oid(), {}};
  if (!fields.at_end()) algorithm.parameters = fields.read_any().whole;
  fields.expect_end();
  return algorithm;
}

// What lies outside the signed bytes must be DER, or anyone could vary a certificate's fingerprint.
der::Reader read_envelope(Bytes encoded, Signed& object) {
  der::Reader outer(encoded);
  const Bytes content = outer.read(der::kSequence);
  outer.expect_end();
  der::Reader covered = fields_of(content);
  const der::Value tbs = covered.read_value(der::kSequence);
  object.tbs = tbs.whole;
  object.algorithm = read_algorithm(covered);  // The signed bytes repeat it.
  der::Reader rest(content.subspan(object.tbs.size() + object.algorithm.whole.size()));
  const Bytes bits = rest.read(der::kBitString);
  if (bits.empty() || bits.front() > 7) throw der::Error("a bit string is malformed");
  if (bits.front() == 0) object.signature = bits.subspan(1);
  rest.expect_end();
  return fields_of(tbs.content);
}

void read_signer(der::Reader& fields, Signed& object) {
  if (as_text(fields.read_value(der::kSequence).whole) != as_text(object.algorithm.whole)) {
    throw der::Error("its inner and outer signature algorithms differ");
  }
  object.issuer = read_name(fields);
}

Extension read_extension(der::Reader& list) {
  der::Reader fields = list.read_sequence();
  const Bytes oid = fields.read_encoded_oid();
  const Extension extension = {identify(oid), oid, read_flag(fields),
                               fields.read(der::kOctetString)};
  fields.expect_end();
  return extension;
}

void refuse_repeated(const Extension& extension) {
  throw der::Error("the extension " + describe_oid(extension.oid) + " is repeated");
}

bool must_be_obeyed(const Extension& extension) {
  switch (extension.id) {
    case Known::kDeltaCrlIndicator:
    case Known::kIssuingDistributionPoint:
    case Known::kCertificateIssuer:
    case Known::kNameConstraints:
    case Known::kPolicyMappings:
    case Known::kPolicyConstraints:
    case Known::kInhibitAnyPolicy: return true;
    default: return extension.is_critical;
  }
}

Bytes authority_key_id_in(Bytes value) {
  der::Reader fields = sequence_in(value);
  const Bytes id = fields.read_optional(der::kPrimitive | 0).value_or(Bytes());
  fields.read_optional(der::kConstructed | 1);  // The issuer's own issuer,
  fields.read_optional(der::kPrimitive | 2);    // and its serial number.
  fields.expect_end();
  return id;
}

}  // namespace gpusign::x509
