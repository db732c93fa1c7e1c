#include "cli/certs/crl_store.h"

#include <algorithm>

#include "formats/x509/name.h"
#include "formats/x509/oid_names.h"

namespace gpusign::certs {
namespace {

using Listed = RevocationList::Listed;

// False if an entry names an issuer, and the CRL is not indirect.
bool index_entries(RevocationList& list) {
  const Bytes entries = list.crl.entries;
  uint32_t issuer_offset = Listed::kOwnIssuer;
  Bytes unused;
  list.listed.reserve(list.crl.entry_count);
  for (der::Reader reader = x509::fields_of(entries); !reader.at_end();) {
    const der::Value value = reader.read_value(der::kSequence);
    const auto offset = static_cast<uint32_t>(value.whole.data() - entries.data());
    const x509::CrlEntry entry = x509::read_crl_entry(value.content, unused);
    if (entry.issuers) issuer_offset = offset;
    list.listed.push_back({hash_of_serial(entry.serial), offset, issuer_offset});
  }
  std::ranges::sort(list.listed, {},
                    [](const Listed& each) { return std::pair(each.hash, each.offset); });
  return list.crl.scope.is_indirect || issuer_offset == Listed::kOwnIssuer;
}

Failure find_untimeliness(const x509::Crl& crl, x509::Time time) {
  if (time < crl.this_update) {
    return {Reason::kBadCrl, "is not valid before " + x509::format_time(crl.this_update)};
  }
  if (crl.next_update && time > *crl.next_update) {
    return {Reason::kBadCrl, "is out of date since " + x509::format_time(*crl.next_update)};
  }
  return {};
}

// What is wrong with the CRL itself, given its link.
Failure assess(const RevocationList& list) {
  if (!list.defect.ok()) return list.defect;
  if (!list.untimeliness.ok() || !list.link.signers.empty()) return list.untimeliness;
  if (const Failure* failure = list.link.failure) {
    return {failure->is_error() ? failure->reason : Reason::kBadCrl, failure->detail};
  }
  return {Reason::kBadCrl,
          "has no trusted issuer: none is found for " + x509::quote_name(list.crl.issuer)};
}

// Narrows a CRL's anchors to those of its signers' paths. Returns whether anything changed.
bool follow_signers(RevocationList& list, bool first) {
  std::set<const Name*> anchors;
  bool is_final = !list.defect.ok();
  for (const Authority* signer : list.link.signers) {
    for (const Name* anchor : signer->crl_anchors) {
      if (first || list.anchors.contains(anchor)) anchors.insert(anchor);
    }
    is_final |= signer->is_final_crl_signer;
  }
  is_final &= first || list.is_final;
  const bool changed = first || anchors != list.anchors || is_final != list.is_final;
  list.anchors = std::move(anchors);
  list.is_final = is_final;
  return changed;
}

// By date, and then by number.
bool sorts_newer(const RevocationList* a, const RevocationList* b) {
  if (a->crl.this_update != b->crl.this_update) return a->crl.this_update > b->crl.this_update;
  return x509::is_lower_number(b->crl.number, a->crl.number);
}

// Where dates and numbers disagree, neither CRL replaces the other.
bool replaces(const RevocationList& newer, const RevocationList& older) {
  return sorts_newer(&newer, &older) && !x509::is_lower_number(newer.crl.number, older.crl.number);
}

// Whether a complete CRL is as new as a delta CRL. The two share one series of numbers.
bool includes(const RevocationList& complete, const RevocationList& delta) {
  return !x509::is_lower_number(complete.crl.number, delta.crl.number) && !delta.crl.number.empty();
}

// RFC 5280, 5.2.4.
bool can_update(const RevocationList& delta, const RevocationList& complete) {
  return !complete.crl.number.empty() &&
         !x509::is_lower_number(complete.crl.number, delta.crl.base_number) &&
         x509::is_lower_number(complete.crl.number, delta.crl.number);
}

// Chooses among the trusted CRLs of one signing key, newest first. A delta CRL that is in date may
// bring a base that is out of date up to date (RFC 5280, 6.3.3 (a)).
void choose(CrlScope& scope, std::span<RevocationList* const> lists) {
  constexpr size_t kMostDeltas = 32;  // Each is tried on every complete CRL.
  std::vector<RevocationList*> deltas;
  for (RevocationList* list : lists) {
    if (list->is_delta() && list->unusable.ok() && deltas.size() < kMostDeltas)
      deltas.push_back(list);
  }
  const RevocationList* highest = nullptr;  // By number, of those chosen.
  bool lacks_base = !deltas.empty();
  for (const RevocationList* list : lists) {
    if (list->is_delta() || (highest != nullptr && replaces(*highest, *list))) continue;
    const auto found =
        std::ranges::find_if(deltas, [&](auto* one) { return can_update(*one, *list); });
    const RevocationList* delta = found != deltas.end() ? *found : nullptr;
    if (!list->unusable.ok() && (delta == nullptr || list->is_future)) continue;
    highest = list;
    scope.deciding.push_back({list, delta});
    lacks_base = lacks_base && delta != deltas.front() && !includes(*list, *deltas.front());
  }
  if (!lacks_base) return;
  deltas.front()->complaint = deltas.front()->unusable = {
      Reason::kBadCrl, "is a delta CRL whose base is not given, or cannot be used"};
}

// Chooses among one key's CRLs. One that is out of date, but newer than all the chosen, is
// doubtful.
void weigh_one_key(CrlScope& scope, std::vector<RevocationList*>& lists) {
  std::ranges::sort(lists, [](auto* a, auto* b) {
    return sorts_newer(a, b) || (!sorts_newer(b, a) && a->place < b->place);
  });
  const size_t first = scope.deciding.size();
  choose(scope, lists);
  x509::Time known_until = std::numeric_limits<x509::Time>::min();
  for (const auto& [complete, delta] : std::span(scope.deciding).subspan(first)) {
    known_until = std::max(known_until, (delta != nullptr ? delta : complete)->crl.this_update);
  }
  for (const RevocationList* list : lists) {
    if (!list->untimeliness.ok() && !list->is_future && list->crl.this_update > known_until) {
      scope.doubtful.push_back(list);
    }
  }
}

void settle(CrlScope& scope) {
  scope = {std::move(scope.lists), {}, {}};
  std::map<const Authority*, std::vector<RevocationList*>> by_signer;
  // In the order of the options, which the input cannot change.
  std::vector<const Authority*> signers;
  for (RevocationList* list : scope.lists) {
    list->unusable = list->complaint = assess(*list);
    if (list->unusable.ok() && !list->is_trusted()) {
      list->unusable = {
          Reason::kBadCrl,
          "has an issuer that is revoked or not valid, or whose key usage lacks cRLSign"};
    }
    scope.is_final &= list->is_final;
    if (!list->is_trusted()) continue;
    const Authority* signer = list->link.signers.front();
    if (!by_signer.contains(signer)) signers.push_back(signer);
    by_signer[signer].push_back(list);
  }
  for (const Authority* signer : signers) weigh_one_key(scope, by_signer[signer]);
  for (RevocationList* list : scope.lists) {
    if (list->unusable.ok()) continue;
    if (scope.first_unusable == nullptr) scope.first_unusable = list;
    if (list->untimeliness.ok()) {
      scope.doubtful.push_back(list);
    } else if (!scope.deciding.empty() && list->defect.ok()) {
      list->complaint = {};
    }
  }
}

// A key that is equal for names of distribution points that match.
std::string key_of_point(x509::GeneralName name) {
  std::string key(1, static_cast<char>(name.form));
  if (name.form == x509::GeneralName::kDirectory) return key + x509::comparable_name(name.value);
  key += as_text(name.value);
  if (name.form != x509::GeneralName::kUri && name.form != x509::GeneralName::kDns) return key;
  // Case matters only after the scheme and the host (RFC 5280, 7.4).
  const size_t path = std::min(key.find('/', key.find("://") + 3), key.size());
  for (char& c : std::span(key).first(path)) c = lower_case(c);
  return key;
}

}  // namespace

std::string key_of_issuer(const Name& issuer) {
  return static_cast<char>(x509::GeneralName::kDirectory) + std::string(issuer.comparable);
}

std::vector<std::string> keys_of_point(const x509::PointName& point, const Name& crl_issuer) {
  std::vector<std::string> keys;
  x509::for_each_name(point.full.value_or(Bytes()),
                      [&](x509::GeneralName name) { keys.push_back(key_of_point(name)); });
  if (point.relative) {
    keys.push_back(key_of_issuer(crl_issuer));
    x509::append_comparable_rdn(keys.back(), *point.relative);
  }
  return keys;
}

RevocationList& CrlStore::add(Bytes encoded, const std::string& file, const Rules& rules,
                              Names& names) {
  std::vector<uint8_t> copy(encoded.begin(), encoded.end());
  const x509::Crl crl = x509::parse_crl(copy);
  RevocationList& list = lists_.emplace_back();
  list.encoded = std::move(copy);
  list.crl = crl;
  list.file = file;
  list.place = lists_.size();
  list.method = method_of(crl.algorithm, rules.signature_only);
  list.untimeliness = find_untimeliness(crl, rules.time);
  list.is_future = rules.time < crl.this_update;
  if (!index_entries(list)) {
    list.defect = {Reason::kUnsupported, "names the issuers of its entries, but is not indirect"};
  }
  if (!crl.unprocessed_extension.empty()) {
    list.defect = {Reason::kUnsupported, "has the extension " +
                                             x509::describe_oid(crl.unprocessed_extension) +
                                             ", which must be obeyed and is not supported"};
  }
  if (!list.method.refusal.ok()) list.defect = list.method.refusal;

  Name& issuer = *(list.issuer = &names.add(crl.issuer));
  issuer.crls.push_back(&list);
  has_indirect_ |= crl.scope.is_indirect;
  CrlScope& scope = scopes_[{&issuer, as_text(crl.encoded_scope)}];
  if (scope.lists.empty()) {
    if (!crl.scope.name.full && !crl.scope.name.relative) issuer.whole_scopes.push_back(&scope);
    for (std::string& key : keys_of_point(crl.scope.name, issuer)) {
      issuer.scopes_by_point.emplace(std::move(key), &scope);
    }
  }
  scope.lists.push_back(&list);
  return list;
}

bool CrlStore::weigh(bool first) {
  bool changed = false;
  for (RevocationList& list : lists_) changed |= follow_signers(list, first);
  for (auto& [key, scope] : scopes_) settle(scope);
  return changed;
}

}  // namespace gpusign::certs
