// PKCS#7 bundles: the certificates and CRLs of a SignedData (RFC 5652, section 5.1).
//
// libcrypto's BER reader finds the members, and they are given as they stand. d2i_PKCS7 would parse
// them too: one bad certificate would cost all, and the others would come back re-encoded.
#pragma once

#include "formats/asn1/der.h"

namespace gpusign::x509 {

// As PEM, this much stays within kLeastSectionLimit.
inline constexpr size_t kMaxPkcs7Bytes = size_t{4} << 20;

// The size of the BER value at the front of `bytes`. Nothing if it is cut short or damaged.
std::optional<size_t> whole_ber_size(Bytes bytes);

class Pkcs7Reader {
 public:
  struct Member {
    Bytes encoded;
    bool is_among_crls = false;
  };

  Pkcs7Reader() = default;
  // Throws der::Error unless `encoded` is exactly one ContentInfo with a SignedData.
  explicit Pkcs7Reader(Bytes encoded);

  // The certificates in their order, then the CRLs. Each is one BER value of any type.
  std::optional<Member> next();

  // Whether it also has content or signers, as a signed message does.
  [[nodiscard]] bool is_message() const { return is_message_; }

 private:
  Bytes certificates_;
  Bytes crls_;
  bool is_message_ = false;
};

}  // namespace gpusign::x509
