// Key purposes (RFC 5280, 4.2.1.12).
#pragma once

#include "cli/job/outcome.h"
#include "formats/x509/x509.h"

namespace gpusign::certs {

struct Purpose {
  // One of the names below, or an OID. Nothing if it is neither.
  static std::optional<Purpose> parse(std::string_view text);
  static constexpr std::string_view kNames = "server, client, code, email, timestamp";

  // Why a CA may not issue certificates for it. A CA's extended key usage bounds all below it.
  [[nodiscard]] Failure check_issuer(const x509::Certificate& certificate) const;
  // Why a certificate's own key may not serve it.
  [[nodiscard]] Failure check_subject(const x509::Certificate& certificate) const;

  std::string oid;             // Encoded.
  uint8_t key_usages = 0;      // Those that are consistent with it; 0 if that is unknown.
  bool must_be_named = false;  // Neither silence nor anyExtendedKeyUsage grants it.
};

}  // namespace gpusign::certs
