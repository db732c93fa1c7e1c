#include "cli/certs/path_finder.h"

#include <algorithm>
#include <utility>

namespace gpusign::certs {
namespace {

// The steps of one update: a fixed part, and more for each certificate.
constexpr uint64_t kFixedSteps = uint64_t{1} << 27;
constexpr uint64_t kStepsPerMember = uint64_t{1} << 14;

bool may_sign_crls(const KeptCertificate& member) {
  return member.certificate.allows(x509::kCrlSign) &&
         (acts_as_ca(member) || member.certificate.key_usage);
}

void let_sign_crls(const Path& path, bool is_final) {
  path.last->authority->crl_anchors.insert(path.anchor);
  path.last->authority->is_final_crl_signer |= is_final;
}

}  // namespace

PathChecker PathFinder::checker() const {
  return {rules_, names_, crls_.lists().empty() && !rules_.requires_crl ? nullptr : &crls_};
}

// CRLs and their signers depend on each other. Paths are first found without CRLs; each round can
// then only take trust from CRLs, so the rounds end.
void PathFinder::update(std::span<KeptCertificate* const> reached) {
  issued_.clear();
  constraints_.clear();
  for (const KeptCertificate* member : reached) {
    for (const Authority* signer : member->link.signers) issued_[signer].push_back(member);
  }
  steps_left_ = kFixedSteps + kStepsPerMember * reached.size();
  if (!crls_.lists().empty()) {
    search(reached, {rules_, names_, nullptr});
    crls_.weigh(true);
  }
  do {
    search(reached, checker());
  } while (crls_.weigh(false));
}

// Breadth first, so that of two paths that are as good the shorter is kept.
void PathFinder::search(std::span<KeptCertificate* const> reached, PathChecker checker) {
  paths_.clear();
  flawed_.clear();
  has_flawed_.clear();
  for (const KeptCertificate* member : reached) {
    Authority& authority = *member->authority;
    authority.paths.clear();
    authority.crl_anchors.clear();
    authority.lacks_paths = authority.is_final_crl_signer = false;
  }
  for (const KeptCertificate* member : reached) {
    if (member->is_anchor) try_member(*member, nullptr, checker);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (size_t next = 0; next < paths_.size(); ++next) {
    const Path& path = paths_[next];
    for (const KeptCertificate* member : issued_[path.last->authority]) {
      try_member(*member, &path, checker);
    }
  }
  explain_the_rest();
}

// No one certificate may spend all that is left.
void PathFinder::try_member(const KeptCertificate& member, const Path* parent,
                            PathChecker& checker) {
  const uint64_t allowed = std::min(steps_left_, Budget::kForOneCertificate);
  Budget budget(allowed);
  try {
    offer(member, parent, checker, budget);
    steps_left_ -= allowed - budget.left();
  } catch (const OverBudget&) {
    steps_left_ -= allowed;
    mark_lacking(*member.authority);
  }
}

void PathFinder::offer(const KeptCertificate& member, const Path* parent, PathChecker& checker,
                       Budget& budget) {
  Path path = checker.extend(member, parent, constraints_, budget);
  const bool is_sound = path.flaw.problem.ok();
  if (is_sound && may_sign_crls(member)) {
    let_sign_crls(path, path.is_final);
  } else if (may_sign_crls(member) && !member.subject->crls.empty()) {
    const Outcome outcome = checker.check_crl_signer(member, parent, budget);
    if (outcome.stage == Outcome::kPassed) let_sign_crls(path, outcome.is_final());
  }
  if (parent != nullptr && parent->passes(*member.authority)) return;
  if (is_sound) {
    keep(std::move(path), budget);
  } else if (has_flawed_.insert(member.authority).second) {
    flawed_.push_back(std::move(path));
  }
}

void PathFinder::keep(Path path, Budget& budget) {
  Authority& authority = *path.last->authority;
  size_t bytes = Budget::kPerEntry / 8 * (path.allowance.policies.size() + 1);
  for (const NameConstraints* each : path.allowance.name_constraints) bytes += each->encoded.size();
  for (const Path* held : authority.paths) {
    budget.spend(bytes);
    if (rules_.signature_only || held->is_as_good_as(path)) return;
  }
  if (authority.paths.size() == kMaxPaths || path.depth > kMaxDepth) return mark_lacking(authority);
  authority.paths.push_back(&paths_.emplace_back(std::move(path)));
}

// Gives each authority with no sound path a flawed one, nearest to a sound path first.
void PathFinder::explain_the_rest() {
  size_t next = paths_.size();
  for (Path& path : flawed_) {
    Authority& authority = *path.last->authority;
    if (authority.paths.empty()) authority.paths.push_back(&paths_.emplace_back(std::move(path)));
  }
  for (; next < paths_.size(); ++next) {
    const Path& parent = paths_[next];
    for (const KeptCertificate* member : issued_[parent.last->authority]) {
      if (!member->authority->paths.empty()) continue;
      member->authority->paths.push_back(&paths_.emplace_back(parent.followed_by(*member)));
    }
  }
}

// What lies below an unexplored path is unexplored too.
void PathFinder::mark_lacking(Authority& authority) {
  std::vector<Authority*> open = {&authority};
  while (!open.empty()) {
    Authority* next = open.back();
    open.pop_back();
    if (std::exchange(next->lacks_paths, true)) continue;
    for (const KeptCertificate* member : issued_[next]) open.push_back(member->authority);
  }
}

}  // namespace gpusign::certs
