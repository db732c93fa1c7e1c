#include "cli/certs/signature_checker.h"

namespace gpusign::certs {

void SignatureChecker::clear() {
  for (const BatchKey& key : batch_.keys) key_places_[key.cache_id] = 0;
  batch_.clear();
  trials_.clear();
  in_batch_.clear();
  classical_.clear();
}

uint32_t SignatureChecker::place_of(const IssuerKey& key) {
  if (key_places_.size() <= key.id()) key_places_.resize(key.id() + 1);
  uint32_t& place = key_places_[key.id()];
  if (place == 0) {
    BatchKey& added = batch_.keys.emplace_back();
    added.algorithm = key.type().algorithm;
    added.encoded = batch_.add(key.raw());
    added.cache_id = key.id();
    place = static_cast<uint32_t>(batch_.keys.size());
  }
  return place - 1;
}

Slice SignatureChecker::add_message(Bytes tbs, const SignatureMethod& method) {
  if (method.prehash == nullptr) return batch_.add(tbs);
  prehasher_.begin(*method.prehash);
  prehasher_.update(tbs);
  return batch_.add(prehasher_.finish().bytes());
}

void SignatureChecker::add(const x509::Signed& object, const SignatureMethod& method,
                           const IssuerKey& key) {
  const size_t trial = trials_.size();
  trials_.push_back({&object, &method, &key});
  if (!key.type().fits(method)) return;
  if (key.type().unknown_set) {
    static const Problem problem{Reason::kUnsupported,
                                 "has an issuer whose XMSS parameter set is not supported"};
    trials_.back().result = &problem;
    return;
  }
  if (method.family != Family::kEngine) {
    classical_.push_back(trial);
    return;
  }

  Item item;
  if (!in_batch_.empty() && trials_[in_batch_.back()].object == &object) {
    item = batch_.items.back();  // The same bytes under another key.
  } else {
    item.message = add_message(object.tbs, method);
    item.signature = batch_.add(object.signature);
    item.framing = method.prehash != nullptr ? Framing::kPrehashed : Framing::kPure;
  }
  item.key = place_of(key);
  batch_.items.push_back(item);
  in_batch_.push_back(trial);
}

void SignatureChecker::run(Tally& tally, uint64_t items_to_follow) {
  if (!classical_.empty()) {
    pool_.for_each(classical_.size(), [this](size_t place) {
      Trial& trial = trials_[classical_[place]];
      trial.result = trial.key->verify_classical(*trial.object, *trial.method);
    });
    tally.used_cpu = true;
  }
  if (batch_.items.empty()) return;

  batch_.operation = Operation::kVerify;
  batch_.items_to_follow = items_to_follow;
  (engine_.process(batch_) == Backend::kGpu ? tally.used_gpu : tally.used_cpu) = true;
  for (size_t i = 0; i < in_batch_.size(); ++i) {
    const Status status = batch_.items[i].status;
    const Problem*& result = trials_[in_batch_[i]].result;
    if (status == Status::kOk) {
      result = nullptr;
    } else if (status == Status::kBadKey) {
      result = bad_key();
    } else if (status != Status::kBadSignature) {
      throw EngineError("the engine left a certificate unchecked");
    }
  }
}

}  // namespace gpusign::certs
