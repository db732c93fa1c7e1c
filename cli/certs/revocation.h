// What the CRLs say about one certificate (RFC 5280, 6.3.3).
#pragma once

#include "cli/certs/budget.h"
#include "cli/certs/crl_store.h"

namespace gpusign::certs {

struct Revocation {
  enum Status : uint8_t {
    kUnchecked,  // The certificate needs no CRL, or failed before it came to them.
    kUncovered,  // The usable CRLs do not cover every reason.
    kGood,
    kRevoked,
  };

  Status status = kUnchecked;
  bool is_final = true;  // No certificate still to come can change it.
  uint32_t reason = 0;   // With the date, if it is revoked.
  x509::Time date = 0;
};

// One check. Any trusted CRL in scope can revoke, but only one from the certificate's own anchor
// can vouch for it.
class RevocationCheck {
 public:
  // `anchor` is null if the certificate is one itself.
  RevocationCheck(const x509::Certificate& certificate, const Name& issuer, const Name* anchor,
                  Budget& budget)
      : certificate_(certificate), issuer_(issuer), anchor_(anchor), budget_(budget) {}

  // Fails if the certificate is revoked, or an unusable CRL leaves that open. Throws der::Error if
  // its distribution points are needed and malformed.
  Failure run(const CrlStore& store, const Names& names, Revocation& result);

 private:
  void consult_points(Bytes points, const Names& names);
  void consult_point(const x509::DistributionPoint& point, const Name& crl_issuer);
  void consult_named(const std::string& key, const Name& crl_issuer,
                     const x509::DistributionPoint& point);
  void consult(const CrlScope& scope, const x509::DistributionPoint& point);
  void consult(CrlScope::Standing standing, x509::Reasons reasons);
  std::optional<x509::CrlEntry> find_in(const RevocationList& list);

  const x509::Certificate& certificate_;
  const Name& issuer_;
  const Name* anchor_;
  Budget& budget_;

  Revocation result_;
  x509::Reasons covered_ = 0;                 // The standard's reasons_mask.
  const RevocationList* revoking_ = nullptr;  // A usable CRL that lists it.
  const RevocationList* accusing_ = nullptr;  // A doubtful one that lists it.
  const RevocationList* unusable_ = nullptr;  // Any that is unusable.
};

}  // namespace gpusign::certs
