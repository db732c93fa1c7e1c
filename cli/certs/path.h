// Path validation (RFC 5280, 6.1), one certificate at a time. Signatures are checked elsewhere.
#pragma once

#include "cli/certs/name_constraints.h"
#include "cli/certs/policies.h"
#include "cli/certs/revocation.h"

namespace gpusign::certs {

// What the CAs of a path allow the certificates that follow: the state variables of 6.1.2.
struct Allowance {
  [[nodiscard]] bool includes(const Allowance& other) const;
  [[nodiscard]] bool has(const NameConstraints* wanted) const;

  uint32_t path_length = x509::kUnlimited;  // How many more CAs may follow.
  std::vector<const NameConstraints*> name_constraints;
  PolicyState policies;
  Finding against_purpose;  // These two fail only the last certificate of a path.
  Finding against_lifetime;
};

// A path from an anchor to a CA.
struct Path {
  // Whether it allows all that `other` does, and is as good to show.
  [[nodiscard]] bool is_as_good_as(const Path& other) const;
  [[nodiscard]] bool passes(const Authority& authority) const;
  // This path and one more certificate, with nothing checked and no allowance.
  [[nodiscard]] Path followed_by(const KeptCertificate& member) const;

  const KeptCertificate* last = nullptr;
  const Path* parent = nullptr;  // Null if `last` is the anchor.
  const Name* anchor = nullptr;
  uint32_t depth = 0;
  bool is_post_quantum = true;  // All its signatures are.
  bool is_given = true;         // The options gave all its certificates.
  bool is_final = true;         // No certificate still to come can revoke one of them.
  Finding flaw;
  Allowance allowance;  // It means nothing if there is a flaw.
};

// What came of one certificate at the end of one path.
struct Outcome {
  // The checks in their order. A certificate stops at the first that it fails.
  enum Stage : uint8_t {
    kPath,
    kExtensions,
    kRevocation,
    kValidity,
    kOwnPurpose,
    kNames,
    kPolicies,
    kCaPurpose,
    kLifetime,
    kPassed,
  };

  // Whether it is the one to report. That it got further comes first.
  [[nodiscard]] bool is_better_than(const Outcome& other) const;
  // Whether no path could take the certificate further.
  [[nodiscard]] bool is_furthest() const;
  [[nodiscard]] bool is_final() const;

  const Path* path = nullptr;  // Null for an anchor.
  Stage stage = kPath;
  Finding finding;
  Revocation revocation;
};

// Each thread has its own. Its methods throw OverBudget.
class PathChecker {
 public:
  // With no `crls`, revocation is not checked.
  PathChecker(const Rules& rules, const Names& names, const CrlStore* crls)
      : rules_(rules), names_(names), crls_(crls) {}

  // Judges a certificate that the last CA of `path` has signed, or with no path, an anchor.
  Outcome check_last(const x509::Certificate& certificate, const Name& issuer, const Path* path,
                     Budget& budget);
  // Gives `path` followed by a CA, or with no path, the start of one.
  Path extend(const KeptCertificate& member, const Path* path, ConstraintCache& cache,
              Budget& budget);
  // Whether a certificate that has no place as a CA on `path` may still sign CRLs at its end.
  Outcome check_crl_signer(const KeptCertificate& member, const Path* path, Budget& budget);

 private:
  enum class Role : uint8_t { kLast, kCa, kSelfIssuedCa, kCrlSigner };

  Outcome check(const x509::Certificate& certificate, const Name& issuer, const Path* path,
                Role role, Budget& budget);
  void run_stages(Outcome& outcome, const x509::Certificate& certificate, const Name& issuer,
                  Role role, Budget& budget);
  Failure check_revocation(Outcome& outcome, const x509::Certificate& certificate,
                           const Name& issuer, Budget& budget) const;
  Failure take_ca(Path& path, ConstraintCache& cache, Budget& budget) const;

  const Rules& rules_;
  const Names& names_;
  const CrlStore* crls_;
  NameChecker name_checker_;
};

// Version 1 cannot say that it is a CA, so the user's word is taken for a root.
inline bool acts_as_ca(const KeptCertificate& member) {
  return member.certificate.is_ca ||
         (member.certificate.is_version_1 && member.is_anchor && member.is_self_issued());
}

}  // namespace gpusign::certs
