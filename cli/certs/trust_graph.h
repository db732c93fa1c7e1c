// Finds the best path from an anchor to every issuer, once, so that a leaf costs one signature.
//
// It works down from the anchors, so certificates that no anchor leads to cost no signature at all.
// An update starts afresh and takes the members in the order of their bytes: its result depends on
// which there are, and not on when they came. Within the limits, more members never spoil a path.
#pragma once

#include <deque>

#include "cli/certs/graph.h"
#include "cli/certs/signature_checker.h"

namespace gpusign::certs {

class TrustGraph {
 public:
  static constexpr int kMaxDepth = 32;

  explicit TrustGraph(Policy policy) : policy_(policy) {}

  // Add a certificate or a CRL, unless it is there already. Both throw der::Error.
  void add_certificate(Bytes encoded, bool is_anchor);
  void add_crl(Bytes encoded, const std::string& file);
  void update(SignatureChecker& checker, Tally& tally);

  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] size_t size() const { return members_.size(); }
  [[nodiscard]] const std::deque<RevocationList>& crls() const { return crls_; }
  // Those of the members' keys that the engine serves.
  [[nodiscard]] std::vector<const Algorithm*> engine_algorithms() const;
  // Look up a certificate or a name by its encoding. Null if the graph has none.
  [[nodiscard]] const KeptCertificate* find(Bytes encoded) const;
  [[nodiscard]] const Name* find_name(Bytes name) const;

  // The first problem on the paths through one signer. An anchor has none.
  [[nodiscard]] Finding follow(const x509::Certificate& certificate, const OwnFailures& own,
                               const Name& issuer, const Authority* signer) const;

 private:
  using Frontier = std::vector<Name*>;

  Name& name_for(Bytes name);
  void reset();
  void reach(KeptCertificate& member, Frontier& frontier);
  Frontier descend(const Frontier& frontier, SignatureChecker& checker, Tally& tally);
  void plan_trials(Kept& kept, const x509::Signed& object, SignatureChecker& checker);
  void gather_link(Kept& kept, const x509::Signed& object);
  void mark_obstacles();
  void rate_authorities();
  bool rate(const KeptCertificate& member, const Authority* signer) const;
  bool find_unusable_crls();

  const Policy policy_;
  std::map<std::string_view, std::unique_ptr<KeptCertificate>> members_;  // By their bytes.
  std::deque<RevocationList> crls_;
  std::map<std::string, Name> names_;  // By their comparable form.
  // The same by the bytes that members have for them, which a leaf mostly repeats.
  std::map<std::string, const Name*, std::less<>> spellings_;
  uint32_t keys_ = 0;
  size_t trial_budget_ = 2048;  // Grows with each member, so that only failures can spend it.
  const RevocationList* indirect_crl_ = nullptr;

  bool enforces_crls_ = false;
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
