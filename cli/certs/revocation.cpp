#include "cli/certs/revocation.h"

#include <algorithm>

#include "formats/x509/name.h"

namespace gpusign::certs {
namespace {

using x509::GeneralName;

// Costs as much as the entry is long.
x509::CrlEntry entry_at(const RevocationList& list, uint32_t offset, Budget& budget) {
  const Bytes content = x509::fields_of(list.crl.entries.subspan(offset)).read(der::kSequence);
  budget.spend(Budget::kPerEntry + 8 * content.size());
  Bytes unused;
  return x509::read_crl_entry(content, unused);
}

bool takes_off(const RevocationList& list, const x509::CrlEntry& entry) {
  return list.is_delta() && entry.reason == x509::kRemoveFromCrl;
}

bool includes(Bytes names, const Name& wanted) {
  bool found = false;
  x509::for_each_name(names, [&](GeneralName name) {
    found |= name.form == GeneralName::kDirectory &&
             x509::comparable_name(name.value) == wanted.comparable;
  });
  return found;
}

}  // namespace

// RFC 5280, 5.3.3.
std::optional<x509::CrlEntry> RevocationCheck::find_in(const RevocationList& list) {
  using Listed = RevocationList::Listed;
  budget_.spend(Budget::kPerEntry + certificate_.serial.size());
  const size_t hash = hash_of_serial(certificate_.serial);
  for (auto listed = std::ranges::lower_bound(list.listed, hash, {}, &Listed::hash);
       listed != list.listed.end() && listed->hash == hash; ++listed) {
    const x509::CrlEntry entry = entry_at(list, listed->offset, budget_);
    if (as_text(entry.serial) != as_text(certificate_.serial)) continue;
    if (listed->issuer_offset == Listed::kOwnIssuer
            ? list.issuer == &issuer_
            : includes(entry_at(list, listed->issuer_offset, budget_).issuers.value_or(Bytes()),
                       issuer_)) {
      return entry;
    }
  }
  return std::nullopt;
}

// Steps (f) and (i) to (l).
void RevocationCheck::consult(CrlScope::Standing standing, x509::Reasons reasons) {
  if (anchor_ == nullptr || standing.complete->anchors.contains(anchor_)) {
    covered_ |= reasons;
  } else {
    result_.is_final = false;
  }
  if (revoking_ != nullptr) return;
  for (const RevocationList* list : {standing.delta, standing.complete}) {
    const std::optional<x509::CrlEntry> entry = list != nullptr ? find_in(*list) : std::nullopt;
    if (!entry) continue;
    if (takes_off(*list, *entry)) return;
    revoking_ = list;
    result_.reason = entry->reason;
    result_.date = entry->date;
    return;
  }
}

// Steps (b) and (d), for a scope whose issuer and name match the point's.
void RevocationCheck::consult(const CrlScope& scope, const x509::DistributionPoint& point) {
  budget_.spend(Budget::kPerEntry);
  const x509::IssuingDistributionPoint& own = scope.lists.front()->crl.scope;
  const x509::Reasons reasons = own.reasons & point.reasons;
  if (reasons == 0 || (point.crl_issuers && !own.is_indirect) || own.only_attribute_certificates ||
      (certificate_.is_ca ? own.only_users : own.only_cas)) {
    return;
  }
  result_.is_final &= scope.is_final;
  if (unusable_ == nullptr && scope.deciding.empty()) unusable_ = scope.first_unusable;
  for (const CrlScope::Standing standing : scope.deciding) consult(standing, reasons);
  for (const RevocationList* list : scope.doubtful) {
    if (accusing_ != nullptr) break;
    const std::optional<x509::CrlEntry> entry = find_in(*list);
    if (entry && !takes_off(*list, *entry)) accusing_ = list;
  }
}

void RevocationCheck::consult_named(const std::string& key, const Name& crl_issuer,
                                    const x509::DistributionPoint& point) {
  budget_.spend(Budget::kPerEntry + 8 * key.size());
  const auto [first, last] = crl_issuer.scopes_by_point.equal_range(key);
  for (auto named = first; named != last; ++named) consult(*named->second, point);
}

void RevocationCheck::consult_point(const x509::DistributionPoint& point, const Name& crl_issuer) {
  // Those of the certificate's own issuer have been consulted already.
  if (&crl_issuer != &issuer_) {
    for (const CrlScope* scope : crl_issuer.whole_scopes) consult(*scope, point);
  }
  if (crl_issuer.scopes_by_point.empty()) return;
  // A point with no name goes by that of its CRL's issuer.
  const x509::PointName name =
      point.name.full || point.name.relative ? point.name : x509::PointName{point.crl_issuers, {}};
  for (const std::string& key : keys_of_point(name, crl_issuer))
    consult_named(key, crl_issuer, point);
}

void RevocationCheck::consult_points(Bytes points, const Names& names) {
  budget_.spend(16 * points.size());
  for (const auto& point : x509::read_distribution_points(points)) {
    if (!point.crl_issuers) consult_point(point, issuer_);
    x509::for_each_name(point.crl_issuers.value_or(Bytes()), [&](GeneralName name) {
      const Name* crl_issuer =
          name.form == GeneralName::kDirectory ? names.find(name.value) : nullptr;
      if (crl_issuer != nullptr) consult_point(point, *crl_issuer);
    });
  }
}

Failure RevocationCheck::run(const CrlStore& store, const Names& names, Revocation& result) {
  // Every certificate has an implied point, under the names of its issuer.
  x509::DistributionPoint implied;
  for (const CrlScope* scope : issuer_.whole_scopes) consult(*scope, implied);
  const bool is_partitioned = !issuer_.scopes_by_point.empty();
  if (is_partitioned) {
    consult_named(key_of_issuer(issuer_), issuer_, implied);
    if (const std::optional<Bytes> aliases = certificate_.issuer_alternative_names) {
      implied.name.full = x509::unwrap(*aliases, der::kSequence);
      consult_point(implied, issuer_);
    }
  }
  if (certificate_.distribution_points && (is_partitioned || store.has_indirect())) {
    consult_points(*certificate_.distribution_points, names);
  }

  result = result_;
  result.status = Revocation::kRevoked;
  if (revoking_ != nullptr)
    return {Reason::kRevoked, "is revoked by the CRL in " + revoking_->file};
  const bool is_good = covered_ == x509::kAllReasons && accusing_ == nullptr;
  result.status = is_good ? Revocation::kGood : Revocation::kUncovered;
  const RevocationList* blamed = accusing_ != nullptr ? accusing_ : unusable_;
  return is_good || blamed == nullptr ? Failure() : blamed->inherited(blamed->unusable);
}

}  // namespace gpusign::certs
