// Certificate revocation lists (RFC 5280, 5), read in place. No signature is checked here.
#pragma once

#include "formats/x509/extensions.h"
#include "formats/x509/x509.h"

namespace gpusign::x509 {

// The CRLReason by which a delta CRL takes a certificate off its base.
inline constexpr uint32_t kRemoveFromCrl = 8;

struct CrlEntry {
  Bytes serial;
  Time date = 0;
  uint32_t reason = 0;
  // The content of its certificateIssuer, which holds for the later entries too.
  std::optional<Bytes> issuers;
};

struct Crl : Signed {
  Time this_update = 0;
  std::optional<Time> next_update;
  Bytes entries;  // The content of revokedCertificates.
  size_t entry_count = 0;
  Bytes number;         // Empty if it has none.
  Bytes base_number;    // Empty unless it is a delta CRL.
  Bytes encoded_scope;  // The value of issuingDistributionPoint, or empty.
  IssuingDistributionPoint scope;
};

// Throws der::Error unless `encoded` is exactly one CRL.
Crl parse_crl(Bytes encoded);

// Reads an entry, given its content. `unprocessed` is as in Signed.
CrlEntry read_crl_entry(Bytes content, Bytes& unprocessed);

// Whether one CRL number is below another.
inline bool is_lower_number(Bytes a, Bytes b) {
  return std::pair(a.size(), as_text(a)) < std::pair(b.size(), as_text(b));
}

// The name of a CRLReason, such as "keyCompromise".
std::string_view name_of_reason(uint32_t reason);

}  // namespace gpusign::x509
