#include "cli/certs/graph.h"

#include <algorithm>

namespace gpusign::certs {

OwnFailures::OwnFailures(const x509::Certificate& certificate, const Policy& policy) {
  if (policy.signature_only) return;
  if (!certificate.unprocessed_extension.empty()) {
    extension = {Reason::kUnsupported,
                 "has the extension " +
                     x509::describe_extension(certificate.unprocessed_extension) +
                     ", which must be obeyed and is not supported"};
  }
  if (policy.time < certificate.not_before) {
    validity = {Reason::kNotYetValid,
                "is not valid before " + x509::format_time(certificate.not_before)};
  } else if (policy.time > certificate.not_after) {
    validity = {Reason::kExpired, "expired at " + x509::format_time(certificate.not_after)};
  }
}

bool Name::find_candidates(const x509::Signed& object, std::vector<const Authority*>& found) const {
  found.clear();
  const auto add = [&](const std::vector<const Authority*>& some) {
    for (size_t i = 0; i < some.size() && found.size() <= kMaxCandidates; ++i) {
      if (std::count(found.begin(), found.end(), some[i]) == 0) found.push_back(some[i]);
    }
  };
  if (object.authority_key_id.empty()) {
    if (reached.size() > kMaxCandidates) return false;
    found = reached;
    return true;
  }
  for (const std::string_view id : {as_text(object.authority_key_id), std::string_view()}) {
    if (const auto at = reached_by_key_id.find(id); at != reached_by_key_id.end()) add(at->second);
  }
  if (found.size() <= kMaxCandidates) return true;
  found.clear();
  return false;
}

bool Name::add_key(Authority& authority, Bytes key_id) {
  if (!authority.is_reached) reached.push_back(&authority);
  authority.is_reached = true;
  std::vector<const Authority*>& alike = reached_by_key_id[as_text(key_id)];
  if (alike.size() > kMaxCandidates || std::count(alike.begin(), alike.end(), &authority) != 0) {
    return false;
  }
  alike.push_back(&authority);
  return true;
}

}  // namespace gpusign::certs
