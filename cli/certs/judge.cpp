#include "cli/certs/judge.h"

#include <algorithm>

#include "formats/x509/crl.h"
#include "formats/x509/name.h"

namespace gpusign::certs {
namespace {

std::string noun_of(const InputObject& object) {
  return object.kind == InputObject::kCrl ? "the CRL " : "the certificate ";
}

bool names_itself(const x509::Certificate& certificate) {
  return as_text(certificate.issuer) == as_text(certificate.subject);
}

void blame(InputObject& object, const Finding& finding) {
  const std::string who =
      finding.culprit == nullptr
          ? noun_of(object)
          : "on its path, " + x509::quote_name(finding.culprit->certificate.subject) + ' ';
  object.fail(finding.problem.reason, who + finding.problem.detail);
}

// The broken link above the certificate that seems to be this one's issuer, if there is one.
Finding obstacle_above(const x509::Signed& object, const Name* issuer) {
  if (issuer == nullptr || issuer->cut_off == nullptr) return {};
  const Bytes wanted = object.authority_key_id;
  const Bytes held = issuer->cut_off->certificate.subject_key_id;
  const bool differ = !wanted.empty() && !held.empty() && as_text(wanted) != as_text(held);
  return differ ? Finding() : issuer->obstacle;
}

std::string describe_missing_issuer(const InputObject& object, const Name* issuer) {
  if (object.kind == InputObject::kCertificate && names_itself(object.parsed)) {
    return "the certificate names itself as its issuer, and is not given with --ca";
  }
  const std::string whose = "its issuer " + x509::quote_name(object.parsed.issuer);
  if (issuer != nullptr && issuer->has_unreached) return whose + " has no path to a --ca";
  if (issuer != nullptr && !issuer->reached.empty()) {
    return whose + " is known only with other keys";
  }
  return whose + " is not found";
}

// For an object that no reached key has signed. `failure` is null if none could have.
void explain(InputObject& object, const Failure* failure, const Name* issuer, bool overflowed) {
  const Finding obstacle = obstacle_above(object.parsed, issuer);
  const bool has_error_above = obstacle.problem.is_error();
  if (failure != nullptr && (failure->is_error() || !has_error_above)) {
    blame(object, {*failure});
  } else if (!obstacle.problem.ok()) {
    blame(object, obstacle);
  } else if (overflowed) {
    object.fail(Reason::kTooLarge,
                "its issuer may be past the limit of 16384 CA certificates, or 64 MiB of them, "
                "in the input; give the intermediates with --untrusted");
  } else {
    object.fail(Reason::kNoIssuer, describe_missing_issuer(object, issuer));
  }
}

// The best outcome over all the paths to the certificate's signers. Throws OverBudget if a path
// that went unexplored might have given a better one.
Outcome try_paths(const x509::Certificate& certificate, const Name& issuer, const Link& link,
                  PathChecker& paths) {
  Budget budget(Budget::kForOneCertificate);
  Outcome best;
  bool lacks_paths = false;
  for (const Authority* signer : link.signers) {
    lacks_paths |= signer->lacks_paths;
    for (const Path* path : signer->paths) {
      Outcome outcome = paths.check_last(certificate, issuer, path, budget);
      if (best.path == nullptr || outcome.is_better_than(best)) best = std::move(outcome);
    }
  }
  if (best.path == nullptr || (lacks_paths && !best.is_furthest())) throw OverBudget();
  return best;
}

// Whether a later certificate could give it another path, that would be shown or counted otherwise.
bool may_show_otherwise(const Path& path, bool is_signed_post_quantum, const TrustGraph& graph) {
  if (path.is_given) return false;
  const bool may_improve =
      is_signed_post_quantum && !path.is_post_quantum && graph.has_post_quantum_anchor();
  return graph.rules().shows_details || (graph.rules().takes_census && may_improve);
}

void conclude(InputObject& object, const Outcome& outcome, const SignatureMethod& method,
              const TrustGraph& graph) {
  if (outcome.stage != Outcome::kPassed) blame(object, outcome.finding);
  object.path = {true, false, outcome.revocation, {}};
  object.is_settled = outcome.is_furthest() && outcome.is_final();
  const Path* path = outcome.path;
  if (graph.rules().signature_only) return;
  if (path == nullptr) {  // An anchor's path has no signature, so its key counts.
    object.path.is_post_quantum = has_post_quantum_key(object.parsed);
    return;
  }
  const bool is_signed_post_quantum = method.is_post_quantum();
  object.path.is_post_quantum = is_signed_post_quantum && path->is_post_quantum;
  object.is_settled &= !may_show_otherwise(*path, is_signed_post_quantum, graph);
  for (; graph.rules().shows_details && path != nullptr; path = path->parent) {
    object.path.issuers.push_back(path->last);
  }
}

void parse_object(InputObject& object, const TrustGraph& graph) {
  const bool is_crl = x509::looks_like_crl(object.encoded);
  try {
    if (is_crl) {
      static_cast<x509::Signed&>(object.parsed) = x509::parse_crl(object.encoded);
    } else {
      object.parsed = x509::parse_certificate(object.encoded);
    }
  } catch (const der::Error& error) {
    object.fail(Reason::kMalformed, describe_malformed(is_crl, error));
    return;
  }
  object.kind = is_crl ? InputObject::kCrl : InputObject::kCertificate;
  const auto is_this = [&](const RevocationList& list) {
    return as_text(list.encoded) == as_text(object.encoded);
  };
  if (!is_crl || graph.rules().signature_only) {
    object.is_settled = false;
  } else if (std::any_of(graph.crls().begin(), graph.crls().end(), is_this)) {
    object.kind = InputObject::kSilent;
  } else {  // Earlier verdicts may already have been written without it.
    object.fail(Reason::kUnsupported, "a CRL in the input cannot be enforced; give it with --crl");
  }
}

}  // namespace

size_t Judge::parse(std::span<InputObject> objects) {
  const TrustStore::View view = store_.view();
  size_t count = 0;
  for_each_object(objects, [&](InputObject& object) {
    if (object.reason == Reason::kNone) parse_object(object, view.graph);
    count += object.kind != InputObject::kSilent ? 1 : 0;
  });
  return count;
}

void Judge::offer(std::span<const InputObject> objects, Tally& tally) {
  const bool input_is_anchor = store_.rules().input_is_anchor;
  offers_.clear();
  for (const InputObject& object : objects) {
    if (object.kind != InputObject::kCertificate) continue;
    const bool is_own_issuer = input_is_anchor && names_itself(object.parsed);
    offers_.push_back({object.encoded, object.parsed.is_ca || is_own_issuer});
  }
  store_.offer(offers_, checker_, tally);
}

uint64_t Judge::judge(std::span<InputObject> objects, HostBuffer* text, Tally& tally,
                      uint64_t items_to_follow) {
  const TrustStore::View view = store_.view();
  checker_.clear(text);
  cases_.clear();
  trial_keys_.clear();
  methods_.clear();
  for_each_object(objects, [&](InputObject& object) {
    if (!object.is_settled) open_case(object, view.graph);
  });
  checker_.run(tally, items_to_follow);
  PathChecker paths = view.graph.path_checker();
  size_t first_trial = 0;
  for (const Case& open : cases_) {
    try {
      close_case(open, first_trial, view, paths);
    } catch (const OverBudget&) {
      open.object->fail(Reason::kTooLarge,
                        "the search for the certificate's path reached its limit of 32 paths to a "
                        "CA, or of work on constraints, policies and CRLs");
    }
    first_trial = open.end_of_trials;
  }
  return view.generation;
}

void Judge::open_case(InputObject& object, const TrustGraph& graph) {
  const bool signature_only = graph.rules().signature_only;
  const KeptCertificate* member = graph.find(object.encoded);
  if (member != nullptr && member->is_current && !(member->is_anchor && signature_only)) {
    cases_.push_back({&object, member, &member->method, member->issuer, false, checker_.size()});
    return;
  }
  const x509::Signed& parsed = object.parsed;
  const auto [method, is_new_method] = methods_.try_emplace(as_text(parsed.algorithm.whole));
  if (is_new_method) method->second = method_of(parsed.algorithm, signature_only);
  const Name* issuer = graph.find_name(parsed.issuer);

  candidates_.clear();
  const bool too_many = issuer != nullptr && !issuer->find_candidates(parsed, candidates_);
  // However many keys share its name, an anchor may have signed itself.
  if (too_many && member != nullptr && member->authority != nullptr &&
      names_itself(object.parsed)) {
    candidates_.push_back(member->authority);
  }
  for (const Authority* candidate : candidates_) {
    checker_.add(parsed, method->second, candidate->key);
    trial_keys_.push_back(candidate);
  }
  cases_.push_back({&object, nullptr, &method->second, issuer, too_many, checker_.size()});
}

void Judge::close_case(const Case& open, size_t first_trial, const TrustStore::View& view,
                       PathChecker& paths) {
  InputObject& object = *open.object;
  object.fail(Reason::kNone, {});
  object.path = {};
  if (open.member != nullptr && open.member->is_anchor) {
    Budget budget(Budget::kForOneCertificate);
    conclude(object, paths.check_last(object.parsed, *open.issuer, nullptr, budget), *open.method,
             view.graph);
    return;
  }
  if (!open.method->refusal.ok()) {
    object.is_settled = true;
    blame(object, {open.method->refusal});
    return;
  }

  link_.clear();
  if (open.has_too_many_candidates) link_.failure = too_many_candidates();
  for (size_t trial = first_trial; trial < open.end_of_trials; ++trial) {
    link_.record(*trial_keys_[trial], checker_.result(trial));
  }
  const Link& link = open.member != nullptr ? open.member->link : link_;
  if (link.signers.empty()) {
    explain(object, link.failure, open.issuer, view.overflowed);
    return;
  }
  conclude(object, try_paths(object.parsed, *open.issuer, link, paths), *open.method, view.graph);
}

}  // namespace gpusign::certs
