#include "cli/certs/trust_store.h"

#include <algorithm>
#include <set>

#include "formats/x509/name.h"

namespace gpusign::certs {
namespace {

constexpr size_t kMaxBystanders = 1024;
constexpr size_t kMaxBystanderBytes = size_t{32} << 20;

}  // namespace

// A CRL is enforced whichever option's file it is in.
void TrustStore::load_object(Bytes encoded, const std::string& file, Role role) {
  const bool signature_only = graph_.rules().signature_only;
  if (!x509::looks_like_crl(encoded)) {
    graph_.add_certificate(encoded, role == Role::kAnchors || signature_only);
  } else if (!signature_only) {
    graph_.add_crl(encoded, file);
  }
}

TrustStore::View TrustStore::view() const {
  return {std::shared_lock(mutex_), graph_, generation_, overflowed_};
}

bool TrustStore::wants(const Offer& offer) const {
  return offer.is_ca && !overflowed_ && graph_.find(offer.encoded) == nullptr;
}

void TrustStore::offer(std::span<const Offer> certificates, SignatureChecker& checker,
                       Tally& tally) {
  keep_bystanders(certificates);
  update_credit_ += certificates.size();
  const auto is_due = [this] {
    return is_stale_ && (generation_ == 0 || update_credit_ >= graph_.size());
  };
  {
    const std::shared_lock lock(mutex_);
    const auto is_wanted = [this](const Offer& offer) { return wants(offer); };
    if (!is_due() && std::none_of(certificates.begin(), certificates.end(), is_wanted)) return;
  }
  const std::unique_lock lock(mutex_);
  graph_.begin_input();
  for (const Offer& offer : certificates) {
    if (wants(offer)) admit(offer.encoded);
  }
  if (!is_due()) return;
  update_credit_ -= std::min<size_t>(update_credit_, graph_.size());
  update(checker, tally);
}

void TrustStore::admit(Bytes encoded) {
  overflowed_ =
      ++admitted_ > kMaxAdmitted || (admitted_bytes_ += encoded.size()) > kMaxAdmittedBytes;
  if (overflowed_) return;
  graph_.add_certificate(encoded, graph_.rules().input_is_anchor);
  is_stale_ = true;
}

void TrustStore::update(SignatureChecker& checker, Tally& tally) {
  graph_.update(checker, tally);
  is_stale_ = false;
  ++generation_;
}

void TrustStore::keep_bystanders(std::span<const Offer> certificates) {
  const std::scoped_lock lock(bystander_mutex_);
  for (const Offer& offer : certificates) {
    if (offer.is_ca) continue;
    bystander_bytes_ += offer.encoded.size();
    if (++bystander_count_ > kMaxBystanders || bystander_bytes_ > kMaxBystanderBytes) {
      bystanders_.clear();  // All or none, so that their order makes no difference.
      return;
    }
    bystanders_.emplace_back(offer.encoded.begin(), offer.encoded.end());
  }
}

// Those whose subject is someone's issuer.
void TrustStore::admit_bystanders() {
  const std::scoped_lock lock(bystander_mutex_);
  std::set<std::string> issuers;
  for (const std::vector<uint8_t>& encoded : bystanders_) {
    issuers.insert(x509::comparable_name(x509::parse_certificate(encoded).issuer));
  }
  std::erase_if(bystanders_, [&](const std::vector<uint8_t>& encoded) {
    const Bytes subject = x509::parse_certificate(encoded).subject;
    return graph_.find_name(subject) == nullptr &&
           !issuers.contains(x509::comparable_name(subject));
  });
  for (const std::vector<uint8_t>& encoded : bystanders_) {
    graph_.add_certificate(encoded, graph_.rules().input_is_anchor);
  }
  is_stale_ |= !bystanders_.empty();
  bystanders_.clear();
}

void TrustStore::complete(SignatureChecker& checker, Tally& tally) {
  const std::unique_lock lock(mutex_);
  graph_.begin_input();
  admit_bystanders();
  if (is_stale_) update(checker, tally);
}

}  // namespace gpusign::certs
