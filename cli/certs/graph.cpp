#include "cli/certs/graph.h"

#include <algorithm>

#include "cli/keys/key.h"
#include "formats/x509/name.h"

namespace gpusign::certs {

KeptCertificate::KeptCertificate(Bytes der, const Rules& rules, Names& names) {
  encoded.assign(der.begin(), der.end());
  certificate = x509::parse_certificate(encoded);
  method = method_of(certificate.algorithm, rules.signature_only);
  if (rules.shows_details) fingerprint = fingerprint_of(encoded);
  issuer = &names.add(certificate.issuer);
  subject = &names.add(certificate.subject);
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

Name& Names::add(Bytes spelling) {
  auto& [comparable, name] = *by_comparable_.try_emplace(x509::comparable_name(spelling)).first;
  name.comparable = comparable;
  by_spelling_.try_emplace(std::string(as_text(spelling)), &name);
  return name;
}

const Name* Names::find(Bytes spelling) const {
  const auto seen = by_spelling_.find(as_text(spelling));
  if (seen != by_spelling_.end()) return seen->second;
  const auto found = by_comparable_.find(x509::comparable_name(spelling));
  return found == by_comparable_.end() ? nullptr : &found->second;
}

}  // namespace gpusign::certs
