// Certificates (RFC 5280, 4), read in place. No signature is checked here.
#pragma once

#include "formats/x509/signed.h"
#include "formats/x509/time.h"

namespace gpusign::x509 {

inline constexpr size_t kMaxCertificateBytes = size_t{1} << 20;
inline constexpr size_t kMaxCrlBytes = size_t{64} << 20;

// Bits in the first byte of keyUsage.
inline constexpr uint8_t kDigitalSignature = 0x80;
inline constexpr uint8_t kNonRepudiation = 0x40;
inline constexpr uint8_t kKeyEncipherment = 0x20;
inline constexpr uint8_t kKeyAgreement = 0x08;
inline constexpr uint8_t kKeyCertSign = 0x04;
inline constexpr uint8_t kCrlSign = 0x02;

struct Certificate : Signed {
  // Whether it allows any of these usages.
  [[nodiscard]] bool allows(uint8_t usage) const { return !key_usage || (*key_usage & usage) != 0; }

  bool is_version_1 = true;
  bool is_ca = false;
  bool is_precertificate = false;
  std::optional<uint8_t> key_usage;
  Bytes serial;
  Time not_before = 0;
  Time not_after = 0;
  Bytes subject;
  Bytes key_info;  // The whole SubjectPublicKeyInfo, of which the next two are parts.
  AlgorithmId key_algorithm;
  Bytes key;
  Bytes subject_key_id;  // Empty if it has none.

  // How many more certificates may follow, or may before a rule for policies holds.
  uint32_t path_length = kUnlimited;
  uint32_t require_explicit_policy = kUnlimited;
  uint32_t inhibit_policy_mapping = kUnlimited;
  uint32_t inhibit_any_policy = kUnlimited;

  // The values of extensions. Most paths need none, so extensions.h reads them on demand.
  // Those that must be obeyed are known to be well formed.
  std::optional<Bytes> alternative_names;
  std::optional<Bytes> issuer_alternative_names;
  std::optional<Bytes> name_constraints;
  std::optional<Bytes> policies;
  std::optional<Bytes> policy_mappings;
  std::optional<Bytes> key_purposes;
  std::optional<Bytes> distribution_points;
};

// Throws der::Error unless `encoded` is exactly one certificate.
Certificate parse_certificate(Bytes encoded);

// Whether this is shaped as a CRL and not as a certificate. It may still be malformed.
bool looks_like_crl(Bytes encoded);

// Appends a serial number in hex, with a minus sign if it is negative.
void append_serial(std::string& out, Bytes serial);

}  // namespace gpusign::x509
