// What certificates and CRLs share: the envelope with its signature, and the list of extensions.
#pragma once

#include "formats/x509/fields.h"

namespace gpusign::x509 {

struct AlgorithmId {
  Bytes whole;
  Bytes oid;
  Bytes parameters;  // With their tag and length; empty if absent.
};

// A name is the content of its sequence.
struct Signed {
  Bytes tbs;
  AlgorithmId algorithm;
  Bytes signature;  // Empty if it is not whole bytes, and so verifies under no key.
  Bytes issuer;
  Bytes authority_key_id;  // Empty if it has none.
  // The OID of the first extension that must be obeyed, and that no field here stands for.
  Bytes unprocessed_extension;
};

AlgorithmId read_algorithm(der::Reader& reader);

// Reads the signed bytes, algorithm and signature, and returns a reader of the signed fields.
der::Reader read_envelope(Bytes encoded, Signed& object);
// Reads the inner algorithm and the issuer.
void read_signer(der::Reader& fields, Signed& object);

// The extensions that are processed somewhere. Most are the last arc of an OID under 2.5.29.
enum class Known : uint8_t {
  kOther = 0,
  kSubjectKeyId = 14,
  kKeyUsage = 15,
  kSubjectAltName = 17,
  kIssuerAltName = 18,
  kBasicConstraints = 19,
  kCrlNumber = 20,
  kReasonCode = 21,
  kDeltaCrlIndicator = 27,
  kIssuingDistributionPoint = 28,
  kCertificateIssuer = 29,
  kNameConstraints = 30,
  kCrlDistributionPoints = 31,
  kCertificatePolicies = 32,
  kPolicyMappings = 33,
  kAuthorityKeyId = 35,
  kPolicyConstraints = 36,
  kExtendedKeyUsage = 37,
  kInhibitAnyPolicy = 54,
  kPrecertificatePoison = 63,  // RFC 6962, 3.1.
};

struct Extension {
  Known id;
  Bytes oid;
  bool is_critical;
  Bytes value;
};

Extension read_extension(der::Reader& list);
[[noreturn]] void refuse_repeated(const Extension& extension);
// Whether it is critical, or narrows what is trusted and so counts as critical anyway.
bool must_be_obeyed(const Extension& extension);

// Reads the content of Extensions. process(extension) returns whether it has handled one.
template <class Process>
void read_extensions(Bytes list, Bytes& unprocessed, const Process& process) {
  uint64_t handled = 0;
  for (der::Reader reader = fields_of(list); !reader.at_end();) {
    const Extension extension = read_extension(reader);
    const uint64_t bit = uint64_t{1} << static_cast<int>(extension.id);
    if ((handled & bit) != 0) refuse_repeated(extension);
    if (process(extension)) {
      handled |= bit;
    } else if (unprocessed.empty() && must_be_obeyed(extension)) {
      unprocessed = extension.oid;
    }
  }
}

// The keyIdentifier of an AuthorityKeyIdentifier. Empty if it has none.
Bytes authority_key_id_in(Bytes value);

}  // namespace gpusign::x509
