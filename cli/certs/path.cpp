#include "cli/certs/path.h"

#include <algorithm>

#include "formats/x509/oid_names.h"

namespace gpusign::certs {
namespace {

using x509::Certificate;

// RFC 5280 rejects such a certificate. Without --require-crl, the verdict is that we cannot tell.
Failure check_extensions(const Certificate& certificate, const Rules& rules) {
  if (certificate.unprocessed_extension.empty()) return {};
  return {rules.requires_crl ? Reason::kBadExtension : Reason::kUnsupported,
          "has the extension " + x509::describe_oid(certificate.unprocessed_extension) +
              ", which must be obeyed and is not supported"};
}

Failure check_validity(const Certificate& certificate, const Rules& rules) {
  if (rules.time < certificate.not_before) {
    return {Reason::kNotYetValid,
            "is not valid before " + x509::format_time(certificate.not_before)};
  }
  if (rules.time <= certificate.not_after) return {};
  return {Reason::kExpired, "expired at " + x509::format_time(certificate.not_after)};
}

Failure check_lifetime(const Certificate& certificate, const Rules& rules) {
  if (rules.time + rules.days_to_last * x509::kSecondsInDay <= certificate.not_after) return {};
  return {Reason::kExpiresSoon, "expires at " + x509::format_time(certificate.not_after)};
}

Failure check_own_purpose(const Certificate& certificate, bool is_last, const Rules& rules) {
  if (certificate.is_precertificate && !(is_last && rules.allows_precertificates)) {
    return {Reason::kBadPurpose, is_last ? "is a precertificate; see --allow-precert"
                                         : "is a precertificate, and so can sign nothing"};
  }
  return is_last && rules.purpose ? rules.purpose->check_subject(certificate) : Failure();
}

// Keeps the first problem on a path.
void note(Finding& finding, Failure problem, const KeptCertificate& member) {
  if (finding.problem.ok() && !problem.ok()) finding = {std::move(problem), &member};
}

}  // namespace

bool Allowance::has(const NameConstraints* wanted) const {
  return std::ranges::any_of(name_constraints, [&](const NameConstraints* held) {
    return held == wanted || as_text(held->encoded) == as_text(wanted->encoded);
  });
}

bool Allowance::includes(const Allowance& other) const {
  return path_length >= other.path_length &&
         (against_purpose.problem.ok() || !other.against_purpose.problem.ok()) &&
         (against_lifetime.problem.ok() || !other.against_lifetime.problem.ok()) &&
         std::ranges::all_of(name_constraints, [&](auto* own) { return other.has(own); }) &&
         policies.is_as_good_as(other.policies);
}

bool Path::is_as_good_as(const Path& other) const {
  return anchor == other.anchor && (is_post_quantum || !other.is_post_quantum) &&
         (is_given || !other.is_given) && (is_final || !other.is_final) &&
         allowance.includes(other.allowance);
}

bool Path::passes(const Authority& authority) const {
  for (const Path* path = this; path != nullptr; path = path->parent) {
    if (path->last->authority == &authority) return true;
  }
  return false;
}

Path Path::followed_by(const KeptCertificate& member) const {
  return {.last = &member,
          .parent = this,
          .anchor = anchor,
          .depth = depth + 1,
          .is_post_quantum = is_post_quantum && member.method.is_post_quantum(),
          .is_given = is_given && member.is_given,
          .is_final = is_final,
          .flaw = flaw,
          .allowance = {}};
}

// A given path goes before a post-quantum one, so that later input cannot change the choice.
bool Outcome::is_better_than(const Outcome& other) const {
  const auto rank = [](const Outcome& of) {
    return std::tuple(of.stage, of.is_final(), of.path->is_given, of.path->is_post_quantum,
                      -int64_t{of.path->depth});
  };
  return rank(*this) > rank(other);
}

bool Outcome::is_furthest() const {
  return (stage >= kExtensions && stage <= kOwnPurpose) || stage == kPassed ||
         (stage == kLifetime && finding.culprit == nullptr);
}

bool Outcome::is_final() const {
  return revocation.is_final && (path == nullptr || path->is_final);
}

// A root is trusted on the user's word. Any other anchor needs no CRL, but can be revoked by one.
Failure PathChecker::check_revocation(Outcome& outcome, const Certificate& certificate,
                                      const Name& issuer, Budget& budget) const {
  const Path* path = outcome.path;
  if (crls_ == nullptr || (path == nullptr && names_.find(certificate.subject) == &issuer))
    return {};
  Failure failure =
      RevocationCheck(certificate, issuer, path != nullptr ? path->anchor : nullptr, budget)
          .run(*crls_, names_, outcome.revocation);
  if (outcome.revocation.status != Revocation::kUncovered) return failure;
  if (path == nullptr) {
    outcome.revocation.status = Revocation::kUnchecked;
  } else if (rules_.requires_crl && failure.reason != Reason::kTooLarge) {
    failure = {Reason::kNoCrl, failure.ok() ? "is not covered by any CRL" : failure.detail};
  }
  return failure;
}

void PathChecker::run_stages(Outcome& outcome, const Certificate& certificate, const Name& issuer,
                             Role role, Budget& budget) {
  static const Path kNoPath;
  static const Rules kNoDemands;
  const Path& path = outcome.path != nullptr ? *outcome.path : kNoPath;
  const Allowance& allowance = path.allowance;
  const bool is_last = role == Role::kLast;
  const bool has_policies = outcome.path != nullptr && (is_last || role == Role::kCrlSigner);
  // Takes the result of the stage in hand, and goes on to the next if it is good.
  const auto passes = [&outcome](const Failure& problem, const KeptCertificate* culprit = nullptr) {
    if (problem.ok()) {
      outcome.stage = static_cast<Outcome::Stage>(outcome.stage + 1);
    } else {
      outcome.finding = {problem, culprit};
    }
    return problem.ok();
  };
  const auto inherits = [&](const Finding& found) { return passes(found.problem, found.culprit); };

  if (!inherits(path.flaw)) return;
  if (!passes(check_extensions(certificate, rules_))) return;
  if (!passes(check_revocation(outcome, certificate, issuer, budget))) return;
  if (!passes(check_validity(certificate, rules_))) return;
  if (!passes(check_own_purpose(certificate, is_last, rules_))) return;
  if (!passes(role == Role::kSelfIssuedCa
                  ? Failure()
                  : name_checker_.check(certificate, is_last, allowance.name_constraints, budget)))
    return;
  // The user's policies are asked of the input, and not of those who sign its CRLs.
  if (!passes(has_policies
                  ? allowance.policies.conclude(certificate, is_last ? rules_ : kNoDemands, budget)
                  : Failure()))
    return;
  if (!is_last) {
    outcome.stage = Outcome::kPassed;
  } else if (inherits(allowance.against_purpose)) {
    const Failure own = check_lifetime(certificate, rules_);
    own.ok() ? inherits(allowance.against_lifetime) : passes(own);
  }
}

Outcome PathChecker::check(const Certificate& certificate, const Name& issuer, const Path* path,
                           Role role, Budget& budget) {
  Outcome outcome = {path, rules_.signature_only ? Outcome::kPassed : Outcome::kPath, {}, {}};
  const size_t purposes = rules_.purpose ? certificate.key_purposes.value_or(Bytes()).size() : 0;
  budget.spend(Budget::kPerEntry + 8 * purposes);
  try {
    if (!rules_.signature_only) run_stages(outcome, certificate, issuer, role, budget);
  } catch (const der::Error& error) {
    outcome.finding = {
        {Reason::kMalformed, std::string("has a malformed extension: ") + error.what()}};
  }
  return outcome;
}

Outcome PathChecker::check_last(const Certificate& certificate, const Name& issuer,
                                const Path* path, Budget& budget) {
  return check(certificate, issuer, path, Role::kLast, budget);
}

Outcome PathChecker::check_crl_signer(const KeptCertificate& member, const Path* path,
                                      Budget& budget) {
  return check(member.certificate, *member.issuer, path, Role::kCrlSigner, budget);
}

// RFC 5280, 6.1.4, for the path's last certificate.
Failure PathChecker::take_ca(Path& path, ConstraintCache& cache, Budget& budget) const {
  const KeptCertificate& member = *path.last;
  const Certificate& certificate = member.certificate;
  if (!acts_as_ca(member)) return {Reason::kNotACa, "is not marked as a CA"};
  if (!certificate.allows(x509::kKeyCertSign)) {
    return {Reason::kBadKeyUsage, "has a key usage without keyCertSign"};
  }
  if (const Path* parent = path.parent) {
    budget.spend(parent->allowance.policies.size() * Budget::kPerEntry);
    path.allowance = parent->allowance;
  }
  Allowance& allowance = path.allowance;
  // A CA's certificate for its own next key uses up nothing.
  if (allowance.path_length != x509::kUnlimited && !member.is_self_issued()) {
    if (allowance.path_length == 0) {
      return {Reason::kPathTooLong, "is one CA more than a path length constraint above it allows"};
    }
    --allowance.path_length;
  }
  allowance.path_length = std::min(allowance.path_length, certificate.path_length);
  if (certificate.name_constraints) {
    budget.spend(certificate.name_constraints->size() / 8 * allowance.name_constraints.size());
    const NameConstraints* own =
        &cache.try_emplace(&certificate, certificate, budget).first->second;
    if (!allowance.has(own)) allowance.name_constraints.push_back(own);
  }
  if (rules_.purpose)
    note(allowance.against_purpose, rules_.purpose->check_issuer(certificate), member);
  note(allowance.against_lifetime, check_lifetime(certificate, rules_), member);
  if (path.parent != nullptr) {
    return allowance.policies.advance(certificate, member.is_self_issued(), rules_, budget);
  }
  allowance.policies = PolicyState(certificate);
  return {};
}

Path PathChecker::extend(const KeptCertificate& member, const Path* path, ConstraintCache& cache,
                         Budget& budget) {
  budget.spend(sizeof(Path));
  Path next;
  if (path != nullptr) {
    next = path->followed_by(member);
  } else {
    next.last = &member;
    next.anchor = member.subject;
    next.is_given = member.is_given;
  }
  const Outcome outcome = check(member.certificate, *member.issuer, path,
                                member.is_self_issued() ? Role::kSelfIssuedCa : Role::kCa, budget);
  next.is_final = outcome.is_final();
  note(next.flaw, outcome.finding.problem, member);
  if (next.flaw.problem.ok() && !rules_.signature_only)
    note(next.flaw, take_ca(next, cache, budget), member);
  return next;
}

}  // namespace gpusign::certs
