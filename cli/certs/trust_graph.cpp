#include "cli/certs/trust_graph.h"

#include <algorithm>
#include <set>

#include "cli/certs/revocation.h"
#include "formats/x509/name.h"

namespace gpusign::certs {
namespace {

const Failure* path_too_long() {
  static const Failure problem{Reason::kPathTooLong,
                               "is one CA more than a path length constraint above it allows"};
  return &problem;
}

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

bool is_self_issued(const KeptCertificate& member) { return member.issuer == member.subject; }

// Version 1 cannot say that it is a CA, so the user's word is taken for a root.
bool acts_as_ca(const KeptCertificate& member) {
  return member.certificate.is_ca ||
         (member.certificate.is_version_1 && member.is_anchor && is_self_issued(member));
}

Failure find_problem_as_issuer(const KeptCertificate& member) {
  if (!acts_as_ca(member)) return {Reason::kNotACa, "is not marked as a CA"};
  if (!member.certificate.allows(x509::kKeyCertSign)) {
    return {Reason::kBadKeyUsage, "has a key usage without keyCertSign"};
  }
  return {};
}

bool may_sign_crls(const KeptCertificate& member) {
  return member.certificate.allows(x509::kCrlSign) &&
         (acts_as_ca(member) || member.certificate.key_usage);
}

}  // namespace

Name& TrustGraph::name_for(Bytes name) {
  Name& found = names_[x509::comparable_name(name)];
  spellings_.try_emplace(std::string(as_text(name)), &found);
  return found;
}

const Name* TrustGraph::find_name(Bytes name) const {
  if (const auto seen = spellings_.find(as_text(name)); seen != spellings_.end())
    return seen->second;
  const auto found = names_.find(x509::comparable_name(name));
  return found == names_.end() ? nullptr : &found->second;
}

const KeptCertificate* TrustGraph::find(Bytes encoded) const {
  const auto found = members_.find(as_text(encoded));
  return found == members_.end() ? nullptr : found->second.get();
}

std::vector<const Algorithm*> TrustGraph::engine_algorithms() const {
  std::vector<const Algorithm*> algorithms;
  for (const auto& [encoded, member] : members_) {
    const KeyType type = key_type_of(member->certificate.key_algorithm, member->certificate.key);
    if (type.algorithm != nullptr) algorithms.push_back(type.algorithm);
  }
  return algorithms;
}

void TrustGraph::add_certificate(Bytes encoded, bool is_anchor) {
  if (find(encoded) != nullptr) return;
  auto member = std::make_unique<KeptCertificate>();
  member->encoded.assign(encoded.begin(), encoded.end());
  member->certificate = x509::parse_certificate(member->encoded);
  member->method = method_of(member->certificate.algorithm, policy_.signature_only);
  member->issuer = &name_for(member->certificate.issuer);
  member->subject = &name_for(member->certificate.subject);
  member->is_anchor = is_anchor;
  member->own = OwnFailures(member->certificate, policy_);
  if (!policy_.signature_only) member->as_issuer = find_problem_as_issuer(*member);
  trial_budget_ += 2 * weight_of(*member);
  const std::string_view key = as_text(member->encoded);
  members_.emplace(key, std::move(member));
}

void TrustGraph::add_crl(Bytes encoded, const std::string& file) {
  RevocationList& list = crls_.emplace_back();
  list.encoded.assign(encoded.begin(), encoded.end());
  list.file = file;
  prepare_crl(list, policy_);
  list.issuer = &name_for(list.crl.issuer);
  list.issuer->crls.push_back(&list);
  trial_budget_ += Name::kMaxCandidates * weight_of(list);
  if (list.crl.indirect) indirect_crl_ = &list;
}

void TrustGraph::update(SignatureChecker& checker, Tally& tally) {
  reset();
  Frontier frontier;
  for (const auto& [bytes, member] : members_) {
    if (member->is_anchor) reach(*member, frontier);
  }
  for (int depth = 0; depth < kMaxDepth && !frontier.empty(); ++depth) {
    frontier = descend(frontier, checker, tally);
  }
  for (const Name* name : frontier) {
    for (KeptCertificate* member : name->issued) member->link.failure = too_deep();
  }
  mark_obstacles();

  // CRLs and their signers depend on each other. Signers are first rated without CRLs; each round
  // can then only make more CRLs unusable, so the rounds end.
  enforces_crls_ = false;
  rate_authorities();
  if (crls_.empty()) return;
  enforces_crls_ = true;
  find_unusable_crls();
  do {
    rate_authorities();
  } while (find_unusable_crls());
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
  for (RevocationList& list : crls_) {
    list.link.clear();
    list.unusable = {};
  }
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
  const auto block = [&](const KeptCertificate& member, Finding obstacle) {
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
        block(*member, {failure, member.get()});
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

// A rating only ever improves, so loops do no harm. Each pass follows at least one more link.
void TrustGraph::rate_authorities() {
  for (const KeptCertificate* member : reached_) {
    member->authority->is_rated = false;
    member->authority->may_sign_crls = false;
  }
  bool improved = true;
  for (int pass = 0; improved && pass <= kMaxDepth; ++pass) {
    improved = false;
    for (const KeptCertificate* member : reached_) {
      if (member->is_anchor) improved |= rate(*member, nullptr);
      for (const Authority* signer : member->link.signers) {
        if (signer->is_rated) improved |= rate(*member, signer);
      }
    }
  }
}

bool TrustGraph::rate(const KeptCertificate& member, const Authority* signer) const {
  Authority& authority = *member.authority;
  Finding flaw = follow(member.certificate, member.own, *member.issuer, signer);
  if (flaw.problem == nullptr) {
    authority.may_sign_crls |= may_sign_crls(member);
    if (!member.as_issuer.ok()) flaw.problem = &member.as_issuer;
  }
  // RFC 5280, 6.1.4 (l) and (m). A CA's certificate for its own next key uses up nothing.
  uint32_t path_length = signer != nullptr ? signer->path_length : x509::kAnyPathLength;
  if (flaw.problem == nullptr && !policy_.signature_only) {
    if (path_length != x509::kAnyPathLength && !is_self_issued(member)) {
      if (path_length-- == 0) flaw.problem = path_too_long();
    }
    path_length = std::min(path_length, member.certificate.path_length);
  }
  if (flaw.culprit == nullptr) flaw.culprit = &member;

  const bool is_better = flaw.problem == nullptr &&
                         (authority.flaw.problem != nullptr || path_length > authority.path_length);
  if (authority.is_rated && !is_better) return false;
  authority.is_rated = true;
  authority.flaw = flaw;
  authority.path_length = path_length;
  return true;
}

// Whether it found any that were usable so far.
bool TrustGraph::find_unusable_crls() {
  bool found = false;
  for (RevocationList& list : crls_) {
    if (!list.unusable.ok()) continue;
    Failure problem = assess_crl(list);
    if (problem.ok() &&
        std::none_of(list.link.signers.begin(), list.link.signers.end(),
                     [](const Authority* signer) { return signer->may_sign_crls; })) {
      problem = {Reason::kBadCrl,
                 "has an issuer that is revoked or not valid, or whose key usage lacks cRLSign"};
    }
    if (problem.ok()) continue;
    list.unusable = inherit_from_crl(list, problem);
    found = true;
  }
  return found;
}

Finding TrustGraph::follow(const x509::Certificate& certificate, const OwnFailures& own,
                           const Name& issuer, const Authority* signer) const {
  if (signer != nullptr && signer->flaw.problem != nullptr) return signer->flaw;
  if (!own.extension.ok()) return {&own.extension};
  // A root is trusted on the user's word. Any other anchor can still be revoked from above.
  if (enforces_crls_ && (signer != nullptr || find_name(certificate.subject) != &issuer)) {
    if (indirect_crl_ != nullptr) return {&indirect_crl_->unusable};
    if (const Failure* problem = check_revocation(issuer, certificate.serial)) {
      return {problem};
    }
  }
  return {own.validity.ok() ? nullptr : &own.validity};
}

}  // namespace gpusign::certs
