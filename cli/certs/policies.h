// Certificate policies along a path: RFC 5280, 6.1, with the graph of RFC 9618 for its tree.
#pragma once

#include <map>

#include "cli/certs/budget.h"
#include "cli/certs/rules.h"

namespace gpusign::certs {

// The state after some CAs. Of the graph it keeps the deepest level, which is all that later
// certificates can see, so its size is bounded by the path's bytes.
class PolicyState {
 public:
  PolicyState() = default;
  // An anchor's constraints hold. Its own policies and mappings are not part of the path.
  explicit PolicyState(const x509::Certificate& anchor) { constrain(anchor); }

  // Takes the next CA: 6.1.3 (d) to (f), and 6.1.4 (a), (b) and (h) to (j).
  Failure advance(const x509::Certificate& ca, bool is_self_issued, const Rules& rules,
                  Budget& budget);
  // Judges the last certificate: 6.1.3 (d) to (f), and 6.1.5 (a), (b) and (g).
  Failure conclude(const x509::Certificate& last, const Rules& rules, Budget& budget) const;

  // Whether every path that goes on from `other` would also go on from this.
  [[nodiscard]] bool is_as_good_as(const PolicyState& other) const;
  [[nodiscard]] size_t size() const { return level_.policies.size(); }

 private:
  struct Level {
    friend bool operator==(const Level&, const Level&) = default;
    [[nodiscard]] bool empty() const { return policies.empty() && !has_any; }

    // For each policy, whether it descends from one that the user accepts.
    std::map<std::string_view, bool> policies;
    bool has_any = false;  // Whether there is a node for anyPolicy.
  };

  [[nodiscard]] Level valid_policies(const x509::Certificate& certificate, bool heeds_any,
                                     const Rules& rules, Budget& budget) const;
  Failure map_policies(Bytes mappings, const Rules& rules, Budget& budget);
  void constrain(const x509::Certificate& ca);

  Level level_ = {{}, true};  // The union of its nodes' expected_policy_sets.
  uint32_t explicit_policy_ = x509::kUnlimited;
  uint32_t policy_mapping_ = x509::kUnlimited;
  uint32_t inhibit_any_policy_ = x509::kUnlimited;
};

}  // namespace gpusign::certs
