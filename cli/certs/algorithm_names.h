// The names of certificates' algorithms, for --details and the report.
#pragma once

#include <map>

#include "formats/x509/x509.h"

namespace gpusign::certs {

// It remembers names, since looking up an OID is slow. Each lasts until the next call. An OID that
// has no name is given as its number.
class AlgorithmNames {
 public:
  // Such as "ml-dsa-65" or "ecdsa-sha256".
  const std::string& of_signature(const x509::Signed& object);
  // Such as "ml-dsa-65", "ec-p256" or "rsa-2048".
  std::string of_key(const x509::Certificate& certificate);

 private:
  const std::string& of_oid(Bytes oid);

  std::map<std::string, std::string, std::less<>> by_oid_;
};

}  // namespace gpusign::certs
