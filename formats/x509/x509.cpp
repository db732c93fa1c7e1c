#include "formats/x509/x509.h"

#include <algorithm>
#include <array>

#include "formats/x509/name.h"

namespace gpusign::x509 {
namespace {

constexpr uint8_t kImplicit = 0x80;
constexpr uint8_t kExplicit = 0xa0;
constexpr size_t kMaxExtensions = 256;  // Bounds the quadratic search for a repeated one.

// The last arc of an OID under 2.5.29.
enum class Known : uint8_t {
  kOther = 0,
  kSubjectKeyId = 14,
  kKeyUsage = 15,
  kSubjectAltName = 17,
  kBasicConstraints = 19,
  kDeltaCrlIndicator = 27,
  kIssuingDistributionPoint = 28,
  kCertificateIssuer = 29,
  kNameConstraints = 30,
  kCertificatePolicies = 32,
  kPolicyMappings = 33,
  kAuthorityKeyId = 35,
  kPolicyConstraints = 36,
  kExtendedKeyUsage = 37,
  kInhibitAnyPolicy = 54,
};

struct Unprocessed {
  Known id;
  std::string_view name;
  bool always_binds;  // It narrows what is trusted, so it counts as critical even if not marked so.
};

constexpr auto kUnprocessed = std::to_array<Unprocessed>({
    {Known::kDeltaCrlIndicator, "deltaCRLIndicator", true},
    {Known::kIssuingDistributionPoint, "issuingDistributionPoint", true},
    {Known::kCertificateIssuer, "certificateIssuer", true},
    {Known::kNameConstraints, "nameConstraints", true},
    {Known::kPolicyMappings, "policyMappings", true},
    {Known::kPolicyConstraints, "policyConstraints", true},
    {Known::kInhibitAnyPolicy, "inhibitAnyPolicy", true},
    {Known::kCertificatePolicies, "certificatePolicies", false},
    {Known::kExtendedKeyUsage, "extendedKeyUsage", false},
});

Known identify(Bytes oid) {
  return oid.size() == 3 && oid[0] == 0x55 && oid[1] == 0x1d ? Known{oid[2]} : Known::kOther;
}

const Unprocessed* find_unprocessed(Bytes oid) {
  for (const Unprocessed& entry : kUnprocessed) {
    if (entry.id == identify(oid)) return &entry;
  }
  return nullptr;
}

// The content of the one value that `encoded` holds.
Bytes unwrap(Bytes encoded, uint8_t tag) {
  der::Reader reader(encoded);
  const Bytes content = reader.read(tag);
  reader.expect_end();
  return content;
}

// Reads an optional BOOLEAN. DER leaves out a default of false, but many issuers write it.
bool read_flag(der::Reader& reader, uint8_t tag = der::kBoolean) {
  const std::optional<Bytes> flag = reader.read_optional(tag);
  if (!flag) return false;
  if (flag->size() != 1 || (flag->front() != 0 && flag->front() != 0xff)) {
    throw der::Error("a boolean is malformed");
  }
  return flag->front() != 0;
}

// Reads Extensions. process(id, value) is called on each, and returns whether it was handled.
template <class Process>
void read_extensions(Bytes list, Signed& object, const Process& process) {
  std::array<const uint8_t*, kMaxExtensions> seen;  // Each OID's length byte, then its content.
  size_t count = 0;
  for (der::Reader reader(list); !reader.at_end();) {
    der::Reader extension = reader.read_sequence();
    const Bytes oid = extension.read_encoded_oid();
    const bool critical = read_flag(extension);
    const Bytes value = extension.read(der::kOctetString);
    extension.expect_end();

    if (count == kMaxExtensions) throw der::Error("it has more than the limit of 256 extensions");
    for (const uint8_t* other : std::span(seen).first(count)) {
      if (as_text({other + 1, *other}) == as_text(oid)) {
        throw der::Error("the extension " + describe_extension(oid) + " is repeated");
      }
    }
    seen[count++] = oid.data() - 1;

    if (process(identify(oid), value) || !object.unprocessed_extension.empty()) continue;
    const Unprocessed* known = find_unprocessed(oid);
    if (critical || (known != nullptr && known->always_binds)) object.unprocessed_extension = oid;
  }
}

Bytes authority_key_id(Bytes value) {
  der::Reader fields(unwrap(value, der::kSequence));
  const Bytes id = fields.read_optional(kImplicit | 0).value_or(Bytes());
  fields.read_optional(kExplicit | 1);  // The issuer's own issuer,
  fields.read_optional(kImplicit | 2);  // and its serial number.
  fields.expect_end();
  return id;
}

uint8_t key_usage(Bytes value) {
  const Bytes bits = unwrap(value, der::kBitString);
  if (bits.empty() || bits.front() > 7) throw der::Error("its key usage is malformed");
  if (bits.size() == 1) return 0;
  const int unused = bits.size() == 2 ? bits.front() : 0;
  return static_cast<uint8_t>(bits[1] >> unused << unused);
}

bool process_extension(Certificate& certificate, Known id, Bytes value) {
  switch (id) {
    case Known::kBasicConstraints: {
      der::Reader fields(unwrap(value, der::kSequence));
      certificate.is_ca = read_flag(fields);
      if (!fields.at_end()) certificate.path_length = read_count(fields);
      fields.expect_end();
      return true;
    }
    case Known::kKeyUsage: certificate.key_usage = key_usage(value); return true;
    case Known::kSubjectKeyId:
      certificate.subject_key_id = unwrap(value, der::kOctetString);
      return true;
    case Known::kAuthorityKeyId:
      certificate.authority_key_id = authority_key_id(value);
      return true;
    case Known::kSubjectAltName:  // Critical when the subject is empty. It restricts nothing.
      unwrap(value, der::kSequence);
      return true;
    default: return false;
  }
}

bool says_indirect(Bytes distribution_point) {
  der::Reader fields(unwrap(distribution_point, der::kSequence));
  while (!fields.at_end() && !fields.next_is(kImplicit | 4)) fields.read_any();
  return read_flag(fields, kImplicit | 4);
}

// Reads the signed bytes, algorithm and signature, and returns a reader of the signed fields.
der::Reader read_envelope(Bytes encoded, Signed& object) {
  der::Reader envelope(unwrap(encoded, der::kSequence));
  const der::Value tbs = envelope.read_value(der::kSequence);
  object.tbs = tbs.whole;
  object.algorithm = read_algorithm(envelope);
  object.signature = envelope.read_bits();
  envelope.expect_end();
  return der::Reader(tbs.content);
}

void read_signer(der::Reader& fields, Signed& object) {
  if (as_text(fields.read_value(der::kSequence).whole) != as_text(object.algorithm.whole)) {
    throw der::Error("its inner and outer signature algorithms differ");
  }
  object.issuer = read_name(fields);
}

void read_crl_entry(der::Reader entry, Crl& crl) {
  crl.serials.push_back(entry.read_integer());
  read_time(entry);
  if (const std::optional<Bytes> list = entry.read_optional(der::kSequence)) {
    read_extensions(*list, crl, [&](Known id, Bytes /*value*/) {
      crl.indirect |= id == Known::kCertificateIssuer;
      return false;
    });
  }
  entry.expect_end();
}

}  // namespace

AlgorithmId read_algorithm(der::Reader& reader) {
  const der::Value value = reader.read_value(der::kSequence);
  der::Reader fields(value.content);
  AlgorithmId algorithm{value.whole, fields.read_encoded_oid(), {}};
  if (!fields.at_end()) algorithm.parameters = fields.read_any().whole;
  fields.expect_end();
  return algorithm;
}

uint32_t read_count(der::Reader& reader) {
  const Bytes digits = reader.read_integer();
  if (digits.front() >= 0x80) throw der::Error("a count is negative");
  if (digits.size() > sizeof(uint32_t)) return std::numeric_limits<uint32_t>::max();
  uint32_t count = 0;
  for (const uint8_t digit : digits) count = count << 8 | digit;
  return count;
}

Certificate parse_certificate(Bytes encoded) {
  Certificate certificate;
  der::Reader fields = read_envelope(encoded, certificate);
  if (const std::optional<Bytes> tagged = fields.read_optional(kExplicit | 0)) {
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
  der::Reader key(key_info.content);
  certificate.key_algorithm = read_algorithm(key);
  certificate.key = key.read_bits();
  key.expect_end();

  fields.read_optional(kImplicit | 1);  // Two unique identifiers, which nothing uses.
  fields.read_optional(kImplicit | 2);
  if (const std::optional<Bytes> tagged = fields.read_optional(kExplicit | 3)) {
    certificate.is_version_1 = false;  // Some issuers misstate the version. Extensions still bind.
    read_extensions(unwrap(*tagged, der::kSequence), certificate, [&](Known id, Bytes value) {
      return process_extension(certificate, id, value);
    });
  }
  fields.expect_end();
  return certificate;
}

Crl parse_crl(Bytes encoded) {
  Crl crl;
  der::Reader fields = read_envelope(encoded, crl);
  if (fields.next_is(der::kInteger) && read_count(fields) > 1) {
    throw der::Error("its version is unknown");
  }
  read_signer(fields, crl);
  crl.this_update = read_time(fields);
  if (next_is_time(fields)) crl.next_update = read_time(fields);

  der::Reader entries(fields.read_optional(der::kSequence).value_or(Bytes()));
  while (!entries.at_end()) read_crl_entry(entries.read_sequence(), crl);

  if (const std::optional<Bytes> tagged = fields.read_optional(kExplicit | 0)) {
    read_extensions(unwrap(*tagged, der::kSequence), crl, [&](Known id, Bytes value) {
      if (id == Known::kIssuingDistributionPoint) crl.indirect |= says_indirect(value);
      if (id == Known::kAuthorityKeyId) crl.authority_key_id = authority_key_id(value);
      return id == Known::kAuthorityKeyId;
    });
  }
  fields.expect_end();
  return crl;
}

bool looks_like_crl(Bytes encoded) {
  try {
    der::Reader fields = der::Reader(encoded).read_sequence().read_sequence();
    if (fields.next_is(kExplicit | 0)) return false;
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

std::string describe_extension(Bytes oid) {
  const Unprocessed* known = find_unprocessed(oid);
  if (known == nullptr) return der::dotted_oid(oid);
  return std::string(known->name) + " (" + der::dotted_oid(oid) + ')';
}

}  // namespace gpusign::x509
