#include "cli/certs/policies.h"

#include <algorithm>

#include "formats/x509/extensions.h"
#include "formats/x509/oid_names.h"

namespace gpusign::certs {
namespace {

using x509::kAnyPolicy;

bool accepts(const Rules& rules, std::string_view policy) {
  return rules.policies.contains(policy) || rules.policies.contains(kAnyPolicy);
}

// A malformed list that is not critical asserts nothing.
std::vector<std::string_view> policies_of(const x509::Certificate& certificate) {
  try {
    if (certificate.policies) return x509::read_policies(*certificate.policies);
  } catch (const der::Error&) {
    return {};
  }
  return {};
}

Failure no_explicit_policy() {
  return {Reason::kBadPolicy, "has no policy that its path allows, and the path requires one"};
}

Failure no_wanted_policy(const Rules& rules) {
  std::string detail = "has no path that is valid for the policy ";
  for (const std::string& policy : rules.policies) {
    detail +=
        (&policy == &*rules.policies.begin() ? "" : " or ") + x509::describe_oid(as_bytes(policy));
  }
  return {Reason::kBadPolicy, detail};
}

}  // namespace

// The valid_policy of each node at the certificate's depth.
PolicyState::Level PolicyState::valid_policies(const x509::Certificate& certificate, bool heeds_any,
                                               const Rules& rules, Budget& budget) const {
  Level next;
  if (level_.empty()) return next;
  budget.spend(certificate.policies.value_or(Bytes()).size() * Budget::kPerEntry / 4);
  const std::vector<std::string_view> asserted = policies_of(certificate);
  if (heeds_any && std::ranges::count(asserted, kAnyPolicy) != 0) {
    budget.spend(size() * Budget::kPerEntry);
    next = level_;
  }
  for (const std::string_view policy : asserted) {
    if (const auto expected = level_.policies.find(policy); expected != level_.policies.end()) {
      next.policies.insert(*expected);
    } else if (level_.has_any && policy != kAnyPolicy) {
      next.policies.emplace(policy, accepts(rules, policy));
    }
  }
  return next;
}

// Turns the valid policies in `level_` into the expected ones.
Failure PolicyState::map_policies(Bytes mappings, const Rules& rules, Budget& budget) {
  budget.spend(mappings.size() * Budget::kPerEntry / 4);
  const std::vector<x509::PolicyMapping> pairs = x509::read_policy_mappings(mappings);
  std::map<std::string_view, bool> mapped;
  for (const auto& [from, to] : pairs) {
    if (from == kAnyPolicy || to == kAnyPolicy)
      return {Reason::kBadPolicy, "maps to or from anyPolicy"};
    if (policy_mapping_ == 0) continue;
    if (const auto valid = level_.policies.find(from); valid != level_.policies.end()) {
      mapped[to] |= valid->second;
    } else if (level_.has_any) {
      mapped[to] |= accepts(rules, from);
    }
  }
  for (const x509::PolicyMapping& pair : pairs) level_.policies.erase(pair.issuer_policy);
  for (const auto& [policy, is_accepted] : mapped) level_.policies[policy] |= is_accepted;
  return {};
}

void PolicyState::constrain(const x509::Certificate& ca) {
  explicit_policy_ = std::min(explicit_policy_, ca.require_explicit_policy);
  policy_mapping_ = std::min(policy_mapping_, ca.inhibit_policy_mapping);
  inhibit_any_policy_ = std::min(inhibit_any_policy_, ca.inhibit_any_policy);
}

Failure PolicyState::advance(const x509::Certificate& ca, bool is_self_issued, const Rules& rules,
                             Budget& budget) {
  level_ = valid_policies(ca, inhibit_any_policy_ > 0 || is_self_issued, rules, budget);
  if (explicit_policy_ == 0 && level_.empty()) return no_explicit_policy();
  if (ca.policy_mappings) {
    if (Failure failure = map_policies(*ca.policy_mappings, rules, budget); !failure.ok())
      return failure;
  }
  for (uint32_t* count : {&explicit_policy_, &policy_mapping_, &inhibit_any_policy_}) {
    if (!is_self_issued && *count != 0 && *count != x509::kUnlimited) --*count;
  }
  constrain(ca);
  return {};
}

Failure PolicyState::conclude(const x509::Certificate& last, const Rules& rules,
                              Budget& budget) const {
  const bool needs_one = explicit_policy_ <= 1 || last.require_explicit_policy == 0;
  if (!needs_one && rules.policies.empty()) return {};
  const Level valid = valid_policies(last, inhibit_any_policy_ > 0, rules, budget);
  if (rules.policies.empty()) return valid.empty() ? no_explicit_policy() : Failure();
  const auto is_accepted = [](const auto& node) { return node.second; };
  if (valid.has_any || std::ranges::any_of(valid.policies, is_accepted)) return {};
  return no_wanted_policy(rules);
}

bool PolicyState::is_as_good_as(const PolicyState& other) const {
  return explicit_policy_ >= other.explicit_policy_ &&
         (other.level_.empty() ||
          (policy_mapping_ == other.policy_mapping_ &&
           inhibit_any_policy_ >= other.inhibit_any_policy_ && level_ == other.level_));
}

}  // namespace gpusign::certs
