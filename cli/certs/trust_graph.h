// Checks the signatures between anchors, intermediates and CRLs, once, so that a leaf costs one.
//
// It works down from the anchors, so certificates that no anchor leads to cost no signature at all.
// An update starts afresh and takes the members in the order of their bytes: its result depends on
// which there are, and not on when they came. Within the limits, more members never spoil a path.
#pragma once

#include "cli/certs/path_finder.h"
#include "cli/certs/signature_checker.h"

namespace gpusign::certs {

class TrustGraph {
 public:
  explicit TrustGraph(Rules rules) : rules_(std::move(rules)) {}

  // Add a certificate that is not there already, or a CRL. Both throw der::Error, and keep nothing.
  void add_certificate(Bytes encoded, bool is_anchor);
  void add_crl(Bytes encoded, const std::string& file);
  // The certificates that are added from now on are from the input.
  void begin_input() { takes_input_ = true; }
  void update(SignatureChecker& checker, Tally& tally);

  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] size_t size() const { return members_.size(); }
  [[nodiscard]] const std::deque<RevocationList>& crls() const { return crls_.lists(); }
  [[nodiscard]] bool has_post_quantum_anchor() const { return has_post_quantum_anchor_; }
  // Those of the members' keys, with null for a classical one.
  [[nodiscard]] std::vector<const Algorithm*> engine_algorithms() const;
  // Look up a certificate or a name by its encoding. Null if the graph has none.
  [[nodiscard]] const KeptCertificate* find(Bytes encoded) const;
  [[nodiscard]] const Name* find_name(Bytes name) const { return names_.find(name); }

  [[nodiscard]] PathChecker path_checker() const { return paths_.checker(); }

 private:
  using Frontier = std::vector<Name*>;

  void reset();
  void reach(KeptCertificate& member, Frontier& frontier);
  Frontier descend(const Frontier& frontier, SignatureChecker& checker, Tally& tally);
  void plan_trials(Kept& kept, const x509::Signed& object, SignatureChecker& checker);
  void gather_link(Kept& kept, const x509::Signed& object);
  void mark_obstacles();

  const Rules rules_;
  std::map<std::string_view, std::unique_ptr<KeptCertificate>> members_;  // By their bytes.
  Names names_;
  CrlStore crls_;
  PathFinder paths_{rules_, names_, crls_};
  uint32_t keys_ = 0;
  size_t trial_budget_ = 2048;  // Grows with each member, so that only failures can spend it.
  bool takes_input_ = false;
  bool has_post_quantum_anchor_ = false;

  std::vector<KeptCertificate*> reached_;  // Nearest to an anchor first.
  std::vector<const Failure**> awaited_;   // Where each of the checker's results goes.
  std::vector<const Authority*> candidates_;
};

inline const Failure* too_many_candidates() {
  static const Failure problem{
      Reason::kTooLarge,
      "has more possible issuers than the limit of 32; key identifiers would help"};
  return &problem;
}

}  // namespace gpusign::certs
