// The CRLs of a run, grouped by scope, and which of each scope decide (RFC 5280, 5 and 6.3).
#pragma once

#include <deque>

#include "cli/certs/graph.h"
#include "formats/x509/crl.h"

namespace gpusign::certs {

struct RevocationList : Kept {
  // An entry, by the hash of its serial number. Offsets are into `crl.entries`.
  struct Listed {
    static constexpr uint32_t kOwnIssuer = UINT32_MAX;

    size_t hash;
    uint32_t offset;
    uint32_t issuer_offset;  // Of the entry that names its issuer, or kOwnIssuer.
  };

  [[nodiscard]] bool is_delta() const { return !crl.base_number.empty(); }
  [[nodiscard]] bool is_trusted() const { return defect.ok() && !anchors.empty(); }
  // A problem of the CRL, as one of each certificate that it covers.
  [[nodiscard]] Failure inherited(const Failure& problem) const {
    return {problem.reason, "is covered by the CRL in " + file + ", which " + problem.detail};
  }

  std::string file;
  size_t place = 0;  // Among all, in the order of the options.
  x509::Crl crl;
  std::vector<Listed> listed;  // Sorted.
  Failure defect;              // Whatever its signature and the time.
  Failure untimeliness;
  bool is_future = false;

  // The rest is worked out again by each update.
  std::set<const Name*> anchors;  // Those that its signers have sound paths from.
  bool is_final = false;          // No certificate still to come can change that.
  Failure unusable;               // Why it cannot decide.
  Failure complaint;  // The same, if the CRL itself is to blame and none has taken its place.
};

// The CRLs that have one issuer and one issuingDistributionPoint.
struct CrlScope {
  struct Standing {
    const RevocationList* complete;
    const RevocationList* delta;  // Null if it has none.
  };

  std::vector<RevocationList*> lists;

  // The rest is worked out again by each update.
  std::vector<Standing> deciding;  // The newest of each signing key; several, if they tie.
  std::vector<const RevocationList*> doubtful;  // Those that cannot be used, but may know more.
  const RevocationList* first_unusable = nullptr;
  bool is_final = true;
};

class CrlStore {
 public:
  // Throws der::Error, and then keeps nothing.
  RevocationList& add(Bytes encoded, const std::string& file, const Rules& rules, Names& names);

  [[nodiscard]] std::deque<RevocationList>& lists() { return lists_; }
  [[nodiscard]] const std::deque<RevocationList>& lists() const { return lists_; }
  [[nodiscard]] bool has_indirect() const { return has_indirect_; }

  // Takes from each CRL what its signers' paths do not support, and then chooses those that decide.
  // The `first` call of an update starts afresh. Returns whether anything changed.
  bool weigh(bool first);

 private:
  std::deque<RevocationList> lists_;
  std::map<std::pair<const Name*, std::string_view>, CrlScope> scopes_;
  bool has_indirect_ = false;
};

inline size_t hash_of_serial(Bytes serial) {
  return std::hash<std::string_view>()(as_text(serial));
}

// The key of the distribution point that goes by an issuer's own name.
std::string key_of_issuer(const Name& issuer);

// The keys of all the names of a distribution point whose CRLs are from `crl_issuer`.
std::vector<std::string> keys_of_point(const x509::PointName& point, const Name& crl_issuer);

}  // namespace gpusign::certs
