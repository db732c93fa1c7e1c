#include "cli/certs/trust_graph.h"

#include <algorithm>
#include <set>

namespace gpusign::certs {
namespace {

const Failure* too_deep() {
  static const Failure problem{Reason::kTooLarge,
                               "is further from an anchor than the limit of 32 CAs"};
  return &problem;
}

const Failure* over_budget() {
  static const Failure problem{Reason::kTooLarge,
                               "was not checked: the search for paths reached its limit of failed "
                               "signatures among the intermediates"};
  return &problem;
}

size_t weight_of(const Kept& kept) { return 1 + kept.encoded.size() / (size_t{16} << 10); }

}  // namespace

const KeptCertificate* TrustGraph::find(Bytes encoded) const {
  const auto found = members_.find(as_text(encoded));
  return found == members_.end() ? nullptr : found->second.get();
}

std::vector<const Algorithm*> TrustGraph::engine_algorithms() const {
  std::vector<const Algorithm*> algorithms;
  for (const auto& [encoded, member] : members_) {
    const KeyType type = key_type_of(member->certificate.key_algorithm, member->certificate.key);
    algorithms.push_back(type.algorithm);
  }
  return algorithms;
}

void TrustGraph::add_certificate(Bytes encoded, bool is_anchor) {
  if (find(encoded) != nullptr) return;
  auto member = std::make_unique<KeptCertificate>(encoded, rules_, names_);
  member->is_anchor = is_anchor;
  member->is_given = !takes_input_;
  has_post_quantum_anchor_ |= is_anchor && has_post_quantum_key(member->certificate);
  trial_budget_ += 2 * weight_of(*member);
  const std::string_view key = as_text(member->encoded);
  members_.emplace(key, std::move(member));
}

void TrustGraph::add_crl(Bytes encoded, const std::string& file) {
  trial_budget_ += Name::kMaxCandidates * weight_of(crls_.add(encoded, file, rules_, names_));
}

void TrustGraph::update(SignatureChecker& checker, Tally& tally) {
  reset();
  Frontier frontier;
  for (const auto& [bytes, member] : members_) {
    if (member->is_anchor) reach(*member, frontier);
  }
  for (uint32_t depth = 0; depth < kMaxDepth && !frontier.empty(); ++depth) {
    frontier = descend(frontier, checker, tally);
  }
  for (const Name* name : frontier) {
    for (KeptCertificate* member : name->issued) member->link.failure = too_deep();
  }
  mark_obstacles();
  paths_.update(reached_);
}

void TrustGraph::reset() {
  for (auto& [text, name] : names_) {
    name.issued.clear();
    name.reached.clear();
    name.reached_by_key_id.clear();
    name.cut_off = nullptr;
    name.has_unreached = false;
    for (const auto& [info, authority] : name.keys) authority->is_reached = false;
  }
  for (const auto& [bytes, member] : members_) {
    member->is_current = true;
    member->authority = nullptr;
    member->link.clear();
    if (!member->is_anchor) member->issuer->issued.push_back(member.get());
  }
  for (RevocationList& list : crls_.lists()) list.link.clear();
  reached_.clear();
}

void TrustGraph::reach(KeptCertificate& member, Frontier& frontier) {
  std::unique_ptr<Authority>& authority =
      member.subject->keys[as_text(member.certificate.key_info)];
  if (!authority) authority = std::make_unique<Authority>(member.certificate, ++keys_);
  member.authority = authority.get();
  reached_.push_back(&member);
  if (member.subject->add_key(*authority, member.certificate.subject_key_id)) {
    frontier.push_back(member.subject);
  }
}

// Tries the new keys of these names on all that was issued under them, in one batch.
TrustGraph::Frontier TrustGraph::descend(const Frontier& frontier, SignatureChecker& checker,
                                         Tally& tally) {
  Frontier names;
  std::set<const Name*> seen;
  for (Name* name : frontier) {
    if (seen.insert(name).second) names.push_back(name);
  }
  const auto for_each_issued = [&](const auto& visit) {
    for (const Name* name : names) {
      for (RevocationList* list : name->crls) visit(*list, list->crl);
      for (KeptCertificate* member : name->issued) visit(*member, member->certificate);
    }
  };

  checker.clear();
  awaited_.clear();
  for_each_issued(
      [&](Kept& kept, const x509::Signed& object) { plan_trials(kept, object, checker); });
  checker.run(tally);
  for (size_t trial = 0; trial < awaited_.size(); ++trial) *awaited_[trial] = checker.result(trial);
  for_each_issued([&](Kept& kept, const x509::Signed& object) { gather_link(kept, object); });

  Frontier next;
  for (const Name* name : names) {
    for (KeptCertificate* member : name->issued) {
      if (member->authority == nullptr && !member->link.signers.empty()) reach(*member, next);
    }
  }
  return next;
}

void TrustGraph::plan_trials(Kept& kept, const x509::Signed& object, SignatureChecker& checker) {
  kept.issuer->find_candidates(object, candidates_);
  for (const Authority* candidate : candidates_) {
    if (weight_of(kept) > trial_budget_) return;
    if (!candidate->key.type().fits(kept.method)) continue;
    const auto [place, is_new] = kept.tried.try_emplace(candidate, bad_signature());
    if (!is_new) continue;
    trial_budget_ -= weight_of(kept);
    checker.add(object, kept.method, candidate->key);
    awaited_.push_back(&place->second);
  }
}

void TrustGraph::gather_link(Kept& kept, const x509::Signed& object) {
  if (!kept.issuer->find_candidates(object, candidates_)) {
    kept.link.failure = too_many_candidates();
    return;
  }
  kept.link.clear();
  for (const Authority* candidate : candidates_) {
    const Failure* result = kept.method.refusal.ok() ? bad_signature() : &kept.method.refusal;
    if (candidate->key.type().fits(kept.method)) {
      const auto tried = kept.tried.find(candidate);
      result = tried == kept.tried.end() ? over_budget() : tried->second;
    }
    kept.link.record(*candidate, result);
  }
}

// Passes each broken link down by name, so that what lies below it is told the cause.
void TrustGraph::mark_obstacles() {
  std::vector<Name*> blocked;
  const auto block = [&](const KeptCertificate& member, const Finding& obstacle) {
    if (member.authority != nullptr || member.subject->cut_off != nullptr) return;
    member.subject->cut_off = &member;
    member.subject->obstacle = obstacle;
    blocked.push_back(member.subject);
  };
  // Errors go first: they leave it open whether there is a path.
  for (const bool errors : {true, false}) {
    for (const auto& [bytes, member] : members_) {
      const Failure* failure = member->link.failure;
      if (failure != nullptr && failure->is_error() == errors) {
        block(*member, {*failure, member.get()});
      }
      member->subject->has_unreached |= member->authority == nullptr;
    }
    while (!blocked.empty()) {
      const Name* name = blocked.back();
      blocked.pop_back();
      for (const KeptCertificate* member : name->issued) block(*member, name->obstacle);
    }
  }
}

}  // namespace gpusign::certs
