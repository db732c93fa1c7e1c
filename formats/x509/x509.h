// Certificates and CRLs (RFC 5280), read in place. No signature is checked here.
#pragma once

#include <limits>
#include <vector>

#include "formats/asn1/der.h"
#include "formats/x509/time.h"

namespace gpusign::x509 {

inline constexpr size_t kMaxCertificateBytes = size_t{1} << 20;
inline constexpr size_t kMaxCrlBytes = size_t{64} << 20;

inline constexpr uint32_t kAnyPathLength = std::numeric_limits<uint32_t>::max();

// Bits in the first byte of keyUsage.
inline constexpr uint8_t kKeyCertSign = 0x04;
inline constexpr uint8_t kCrlSign = 0x02;

struct AlgorithmId {
  Bytes whole;
  Bytes oid;
  Bytes parameters;  // With their tag and length; empty if absent.
};

// What certificates and CRLs share. A name is the content of its sequence.
struct Signed {
  Bytes tbs;
  AlgorithmId algorithm;
  Bytes signature;
  Bytes issuer;
  Bytes authority_key_id;  // Empty if it has none.
  // The OID of the first extension that must be obeyed, and that no field here stands for.
  Bytes unprocessed_extension;
};

struct Certificate : Signed {
  [[nodiscard]] bool allows(uint8_t usage) const { return !key_usage || (*key_usage & usage) != 0; }

  bool is_version_1 = true;
  Bytes serial;
  Time not_before = 0;
  Time not_after = 0;
  Bytes subject;
  Bytes key_info;  // The whole SubjectPublicKeyInfo, of which the next two are parts.
  AlgorithmId key_algorithm;
  Bytes key;
  Bytes subject_key_id;  // Empty if it has none.
  bool is_ca = false;
  uint32_t path_length = kAnyPathLength;
  std::optional<uint8_t> key_usage;
};

struct Crl : Signed {
  Time this_update = 0;
  std::optional<Time> next_update;
  std::vector<Bytes> serials;
  bool indirect = false;  // It may list the certificates of other issuers.
};

// Parsers, which throw der::Error unless `encoded` is exactly one object of their kind.
Certificate parse_certificate(Bytes encoded);
Crl parse_crl(Bytes encoded);

AlgorithmId read_algorithm(der::Reader& reader);
// Reads an INTEGER that is not negative. One too large for the result gives its maximum.
uint32_t read_count(der::Reader& reader);

// Whether this is shaped as a CRL and not as a certificate. It may still be malformed.
bool looks_like_crl(Bytes encoded);

// Appends a serial number in hex, with a minus sign if it is negative.
void append_serial(std::string& out, Bytes serial);

// "nameConstraints (2.5.29.30)", or just the number.
std::string describe_extension(Bytes oid);

}  // namespace gpusign::x509
