#include "formats/x509/x509.h"

#include "formats/x509/extensions.h"
#include "formats/x509/name.h"

namespace gpusign::x509 {
namespace {

void read_basic_constraints(Certificate& certificate, Bytes value) {
  der::Reader fields = sequence_in(value);
  certificate.is_ca = read_flag(fields);
  if (!fields.at_end()) certificate.path_length = read_count(fields);
  fields.expect_end();
}

void read_policy_constraints(Certificate& certificate, Bytes value) {
  der::Reader fields = sequence_in(value);
  const auto skip_certs = [&](uint8_t tag) {
    return fields.next_is(tag) ? read_count(fields, tag) : kUnlimited;
  };
  certificate.require_explicit_policy = skip_certs(der::kPrimitive | 0);
  certificate.inhibit_policy_mapping = skip_certs(der::kPrimitive | 1);
  fields.expect_end();
}

void read_inhibit_any_policy(Certificate& certificate, Bytes value) {
  der::Reader fields = fields_of(value);
  certificate.inhibit_any_policy = read_count(fields);
  fields.expect_end();
}

// Keeps a value for later. If it must be obeyed, `read` checks it now.
template <class Read>
void keep(std::optional<Bytes>& field, const Extension& extension, const Read& read) {
  field = extension.value;
  if (must_be_obeyed(extension)) read(extension.value);
}

bool process_extension(Certificate& to, const Extension& extension) {
  const Bytes value = extension.value;
  switch (extension.id) {
    case Known::kBasicConstraints: read_basic_constraints(to, value); break;
    case Known::kKeyUsage: to.key_usage = named_bits(unwrap(value, der::kBitString)) >> 8; break;
    case Known::kSubjectKeyId: to.subject_key_id = unwrap(value, der::kOctetString); break;
    case Known::kAuthorityKeyId: to.authority_key_id = authority_key_id_in(value); break;
    case Known::kPolicyConstraints: read_policy_constraints(to, value); break;
    case Known::kInhibitAnyPolicy: read_inhibit_any_policy(to, value); break;
    case Known::kPrecertificatePoison: to.is_precertificate = true; break;
    case Known::kSubjectAltName:
      unwrap(value, der::kSequence);
      to.alternative_names = value;
      break;
    case Known::kIssuerAltName: keep(to.issuer_alternative_names, extension, sequence_in); break;
    case Known::kNameConstraints: keep(to.name_constraints, extension, read_subtrees); break;
    case Known::kCertificatePolicies: keep(to.policies, extension, read_policies); break;
    case Known::kPolicyMappings: keep(to.policy_mappings, extension, read_policy_mappings); break;
    case Known::kExtendedKeyUsage: keep(to.key_purposes, extension, read_key_purposes); break;
    case Known::kCrlDistributionPoints:
      keep(to.distribution_points, extension, read_distribution_points);
      break;
    default: return false;
  }
  return true;
}

}  // namespace

Certificate parse_certificate(Bytes encoded) {
  Certificate certificate;
  der::Reader fields = read_envelope(encoded, certificate);
  if (const std::optional<Bytes> tagged = fields.read_optional(der::kConstructed | 0)) {
    const Bytes version = unwrap(*tagged, der::kInteger);
    if (version.size() != 1 || version.front() > 2) throw der::Error("its version is unknown");
    certificate.is_version_1 = version.front() == 0;
  }
  certificate.serial = fields.read_integer();
  read_signer(fields, certificate);

  der::Reader validity = fields.read_sequence();
  certificate.not_before = read_time(validity);
  certificate.not_after = read_time(validity);
  validity.expect_end();
  certificate.subject = read_name(fields);

  const der::Value key_info = fields.read_value(der::kSequence);
  certificate.key_info = key_info.whole;
  der::Reader key = fields_of(key_info.content);
  certificate.key_algorithm = read_algorithm(key);
  certificate.key = key.read_bits();
  key.expect_end();

  fields.read_optional(der::kPrimitive | 1);  // Two unique identifiers, which nothing uses.
  fields.read_optional(der::kPrimitive | 2);
  if (const std::optional<Bytes> tagged = fields.read_optional(der::kConstructed | 3)) {
    certificate.is_version_1 = false;  // Some issuers misstate the version. Extensions still bind.
    read_extensions(
        unwrap(*tagged, der::kSequence), certificate.unprocessed_extension,
        [&](const Extension& extension) { return process_extension(certificate, extension); });
  }
  fields.expect_end();
  return certificate;
}

bool looks_like_crl(Bytes encoded) {
  try {
    der::Reader fields = fields_of(encoded).read_sequence().read_sequence();
    if (fields.next_is(der::kConstructed | 0)) return false;
    fields.read_optional(der::kInteger);
    fields.read(der::kSequence);
    fields.read(der::kSequence);
    return next_is_time(fields);  // A certificate has its two times in a sequence.
  } catch (const der::Error&) {
    return false;
  }
}

void append_serial(std::string& out, Bytes serial) {
  std::vector<uint8_t> magnitude;
  if (serial.front() >= 0x80) {
    out += '-';
    magnitude.assign(serial.begin(), serial.end());
    bool carry = true;
    for (size_t i = magnitude.size(); i-- > 0;) {
      magnitude[i] = static_cast<uint8_t>(~magnitude[i] + carry);
      carry &= magnitude[i] == 0;
    }
    serial = magnitude;
  }
  if (serial.size() > 1 && serial.front() == 0) serial = serial.subspan(1);
  const size_t at = out.size();
  out.resize(at + hex_size(serial.size()));
  encode_hex(serial, &out[at]);
}

}  // namespace gpusign::x509
