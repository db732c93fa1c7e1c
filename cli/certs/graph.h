// The nodes of the trust graph. Certificates with one subject and key share an Authority, so
// cross-signing adds edges and no nodes.
#pragma once

#include <map>

#include "cli/certs/issuer_key.h"
#include "cli/certs/rules.h"

namespace gpusign::certs {

class Names;
struct Authority;
struct CrlScope;
struct KeptCertificate;
struct Name;
struct Path;
struct RevocationList;

// The most CAs on a path below its anchor.
inline constexpr uint32_t kMaxDepth = 32;

// Why a path fails, and where. Throughout the graph a Failure's detail lacks its subject, which may
// be any certificate on a path: "expired at…".
struct Finding {
  Failure problem;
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

// A certificate or CRL that is kept. No key is tried on it twice.
struct Kept {
  std::vector<uint8_t> encoded;
  SignatureMethod method;
  Name* issuer = nullptr;
  std::map<const Authority*, const Failure*> tried;
  Link link;
};

struct KeptCertificate : Kept {
  // Throws der::Error, and then adds no name.
  KeptCertificate(Bytes der, const Rules& rules, Names& names);

  [[nodiscard]] bool is_self_issued() const { return issuer == subject; }

  x509::Certificate certificate;
  std::string fingerprint;  // Only if details are shown.
  Name* subject = nullptr;
  bool is_anchor = false;
  bool is_given = false;  // By an option, and not by the input.

  // The rest is worked out again by each update.
  bool is_current = false;         // It was there for the last one.
  Authority* authority = nullptr;  // Its subject and key, if signatures lead to it from an anchor.
};

struct Authority {
  Authority(const x509::Certificate& certificate, uint32_t id) : key(certificate, id) {}

  IssuerKey key;

  // The rest is worked out again by each update.
  bool is_reached = false;
  // The sound paths to it, but for those that another is as good as. If it has none, a flawed one.
  std::vector<const Path*> paths;
  bool lacks_paths = false;  // Some went unexplored, at a limit.
  // The anchors of the paths on which it may sign CRLs, and whether one of those paths is final.
  std::set<const Name*> crl_anchors;
  bool is_final_crl_signer = false;
};

struct Name {
  // At most this many are tried on one signature.
  static constexpr size_t kMaxCandidates = 32;

  // The reached keys of this name that the object's key identifier does not rule out. False, and
  // none, if there are too many.
  bool find_candidates(const x509::Signed& object, std::vector<const Authority*>& found) const;
  // Whether that changes what find_candidates() gives.
  bool add_key(Authority& authority, Bytes key_id);

  std::string_view comparable;
  std::map<std::string_view, std::unique_ptr<Authority>> keys;  // By SubjectPublicKeyInfo.
  std::vector<RevocationList*> crls;
  // The scopes of those CRLs: with no distribution point, and by the keys of their points' names.
  std::vector<const CrlScope*> whole_scopes;
  std::multimap<std::string, const CrlScope*> scopes_by_point;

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

// One Name for all the spellings that match.
class Names {
 public:
  Name& add(Bytes spelling);
  [[nodiscard]] const Name* find(Bytes spelling) const;  // Null if there is none.

  [[nodiscard]] auto begin() { return by_comparable_.begin(); }
  [[nodiscard]] auto end() { return by_comparable_.end(); }

 private:
  std::map<std::string, Name> by_comparable_;
  // The same by the spellings that were added, which a leaf mostly repeats.
  std::map<std::string, const Name*, std::less<>> by_spelling_;
};

}  // namespace gpusign::certs
