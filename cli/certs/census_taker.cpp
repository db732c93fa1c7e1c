#include "cli/certs/census_taker.h"

#include "formats/x509/name.h"

namespace gpusign::certs {
namespace {

constexpr size_t kMostPending = 4096;     // Rows of one table.
constexpr size_t kLongestPending = 1024;  // Bytes of a name.

void add_one(auto& counts, std::string_view row) {
  const auto found = counts.find(row);
  ++(found != counts.end() ? found->second : counts[std::string(row)]);
}

}  // namespace

Census empty_census(const Rules& rules, bool checks_crls) {
  Census census;
  if (checks_crls) census.tables["revocation"];
  if (!rules.takes_census) return census;
  for (const char* table :
       {"issuers", "untrusted_issuers", "sig_algs", "key_algs", "expiry_months"}) {
    census.tables[table];
  }
  if (!rules.signature_only) census.tables["paths"];
  return census;
}

CensusTaker::CensusTaker(Census& total, std::mutex& mutex) : total_(total), mutex_(mutex) {
  const std::scoped_lock lock(mutex_);
  counts_all_ = total_.tables.contains("issuers");
  counts_paths_ = total_.tables.contains("paths");
  counts_revocation_ = total_.tables.contains("revocation");
}

void CensusTaker::count(const InputObject& object) {
  const x509::Certificate& certificate = object.parsed;
  const PathFacts& path = object.path;
  if (counts_revocation_) ++revocation_[path.revocation.status];
  if (counts_paths_ && path.exists) ++paths_[path.is_post_quantum ? 1 : 0];
  if (!counts_all_) return;
  Counts& issuers = issuers_[path.exists ? 1 : 0];
  add_one(issuers, as_text(certificate.issuer));
  add_one(signature_algorithms_, algorithms_.of_signature(certificate));
  add_one(key_algorithms_, algorithms_.of_key(certificate));
  ++last_days_[std::chrono::floor<std::chrono::days>(std::chrono::seconds(certificate.not_after))
                   .count()];
  const size_t rows = std::max(
      {issuers.size(), signature_algorithms_.size(), key_algorithms_.size(), last_days_.size()});
  if (rows > kMostPending || certificate.issuer.size() > kLongestPending) hand_in();
}

void CensusTaker::count(std::span<const InputObject> objects) {
  if (!counts_all_ && !counts_revocation_) return;
  for (const InputObject& object : objects) {
    if (object.kind == InputObject::kCertificate && object.is_settled) count(object);
  }
}

void CensusTaker::hand_in() {
  Census census;
  const auto take = [&](const char* table, auto& counts, const auto& name_of_row) {
    for (const auto& [row, count] : counts) census.add(table, name_of_row(row), count);
    counts.clear();
  };
  const auto name_of_issuer = [](const std::string& name) {
    return x509::brief_name(as_bytes(name));
  };
  take("untrusted_issuers", issuers_[0], name_of_issuer);
  take("issuers", issuers_[1], name_of_issuer);
  take("sig_algs", signature_algorithms_, std::identity());
  take("key_algs", key_algorithms_, std::identity());
  take("expiry_months", last_days_, [](x509::Time day) {
    return x509::format_time(day * x509::kSecondsInDay)
        .substr(0, std::string_view("2030-01").size());
  });
  const auto take_one = [&](const char* table, const char* row, uint64_t& count) {
    if (count != 0) census.add(table, row, std::exchange(count, 0));
  };
  take_one("paths", "classical", paths_[0]);
  take_one("paths", "post_quantum", paths_[1]);
  take_one("revocation", "uncovered", revocation_[Revocation::kUncovered]);
  take_one("revocation", "good", revocation_[Revocation::kGood]);
  take_one("revocation", "revoked", revocation_[Revocation::kRevoked]);
  const std::scoped_lock lock(mutex_);
  total_.add(census);
}

}  // namespace gpusign::certs
