// The nodes of the trust graph. Certificates with one subject and key share an Authority, so
// cross-signing adds edges and no paths need be listed.
#pragma once

#include <map>

#include "cli/certs/issuer_key.h"

namespace gpusign::certs {

struct Authority;
struct KeptCertificate;
struct Name;

struct Policy {
  x509::Time time = 0;
  bool signature_only = false;
  // Whether any CA of the input may be an issuer: with `signature_only`, if the options name none.
  bool input_is_anchor = false;
};

// Why a path fails, and where. Throughout the graph a Failure's detail lacks its subject, which may
// be any certificate on a path: "expired at…".
struct Finding {
  const Failure* problem = nullptr;
  const KeptCertificate* culprit = nullptr;  // Null for the certificate that is being judged.
};

// What came of trying a signature under the keys that could have made it.
struct Link {
  void clear() {
    signers.clear();
    failure = nullptr;
  }
  void record(const Authority& candidate, const Failure* result) {
    if (result == nullptr) {
      signers.push_back(&candidate);
    } else if (failure == nullptr || (result->is_error() && !failure->is_error())) {
      failure = result;
    }
  }

  std::vector<const Authority*> signers;
  const Failure* failure = nullptr;  // It matters only if there is no signer.
};

// What is wrong with a certificate whatever its path.
struct OwnFailures {
  OwnFailures() = default;
  OwnFailures(const x509::Certificate& certificate, const Policy& policy);

  Failure extension;
  Failure validity;
};

// A certificate or CRL that is kept. No key is tried on it twice.
struct Kept {
  std::vector<uint8_t> encoded;
  SignatureMethod method;
  Name* issuer = nullptr;
  std::map<const Authority*, const Failure*> tried;
  Link link;
};

struct KeptCertificate : Kept {
  x509::Certificate certificate;
  OwnFailures own;
  Failure as_issuer;
  Name* subject = nullptr;
  bool is_anchor = false;

  // The rest is worked out again by each update.
  bool is_current = false;         // It was there for the last one.
  Authority* authority = nullptr;  // Its subject and key, if signatures lead to it from an anchor.
};

struct RevocationList : Kept {
  std::string file;
  x509::Crl crl;    // With its serial numbers sorted.
  Failure defect;   // Whatever its signature.
  Failure revokes;  // For the certificates that it lists.

  Failure unusable;  // Worked out again by each update, for every certificate of its issuer.
};

struct Authority {
  Authority(const x509::Certificate& certificate, uint32_t id) : key(certificate, id) {}

  IssuerKey key;

  // The rest is worked out again by each update, from the best path to it.
  bool is_reached = false;
  bool is_rated = false;
  bool may_sign_crls = false;
  Finding flaw;
  uint32_t path_length = 0;  // With no flaw: how many more CAs may follow.
};

struct Name {
  // At most this many are tried on one signature.
  static constexpr size_t kMaxCandidates = 32;

  // The reached keys of this name that the object's key identifier does not rule out. False, and
  // none, if there are too many.
  bool find_candidates(const x509::Signed& object, std::vector<const Authority*>& found) const;
  // Whether that changes what find_candidates() gives.
  bool add_key(Authority& authority, Bytes key_id);

  std::map<std::string_view, std::unique_ptr<Authority>> keys;  // By SubjectPublicKeyInfo.
  std::vector<RevocationList*> crls;

  // The rest is worked out again by each update.
  std::vector<KeptCertificate*> issued;
  std::vector<const Authority*> reached;
  // An empty identifier stands for a certificate with none, which rules out nothing.
  std::map<std::string_view, std::vector<const Authority*>> reached_by_key_id;
  // A certificate with this subject that a broken link cuts off from the anchors, and that link.
  const KeptCertificate* cut_off = nullptr;
  Finding obstacle;
  bool has_unreached = false;
};

}  // namespace gpusign::certs
