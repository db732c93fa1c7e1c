#include "cli/certs/signature_checker.h"

#include <utility>

namespace gpusign::certs {

void SignatureChecker::clear(HostBuffer* text) {
  batch_.clear();
  batch_.text = text;
  trials_.clear();
  in_batch_.clear();
  for_libcrypto_.clear();
  last_method_ = nullptr;
}

Item SignatureChecker::make_item(const x509::Signed& object, const SignatureMethod& method) {
  Item item;
  if (!method.is_post_quantum()) {
    if (std::exchange(last_method_, &method) != &method) {
      last_context_ = batch_.add(method.classical.as_context());
    }
    item.context = last_context_;
  }
  if (method.prehash != nullptr) {
    prehasher_.begin(*method.prehash);
    prehasher_.update(object.tbs);
    item.message = batch_.add(prehasher_.finish().bytes());
    item.signature = batch_.add(object.signature);
    item.framing = Framing::kPrehashed;
  } else if (batch_.text != nullptr && object.tbs.size() <= kLongestSentMessage) {
    item.message = batch_.place_in_text(object.tbs);
    item.signature = batch_.place_in_text(object.signature);
    item.message_coding = item.signature_coding = Coding::kBytes;
  } else {
    item.message = batch_.add(object.tbs);
    item.signature = batch_.add(object.signature);
  }
  return item;
}

void SignatureChecker::add(const x509::Signed& object, const SignatureMethod& method,
                           const IssuerKey& key) {
  const size_t trial = trials_.size();
  trials_.push_back({&object, &method, &key});
  if (!key.type().fits(method)) return;
  if (key.type().unknown_set) {
    static const Failure problem{Reason::kUnsupported,
                                 "has an issuer whose XMSS parameter set is not supported"};
    trials_.back().result = &problem;
    return;
  }
  const EngineKey* classical = method.is_post_quantum() ? nullptr : key.for_engine(object);
  if (!method.is_post_quantum() && classical == nullptr) {
    for_libcrypto_.push_back(trial);
    return;
  }

  // An object's items under several keys share its bytes.
  const bool is_repeat = !in_batch_.empty() && trials_[in_batch_.back()].object == &object;
  Item item = is_repeat ? batch_.items.back() : make_item(object, method);
  item.key = classical != nullptr
                 ? batch_.add_key(classical->encoded, *classical->algorithm, key.id())
                 : batch_.add_key(key.raw(), *key.type().algorithm, key.id());
  batch_.items.push_back(item);
  in_batch_.push_back(trial);
}

void SignatureChecker::run(Tally& tally, uint64_t items_to_follow) {
  if (!for_libcrypto_.empty()) {
    engine_.pool().for_each(for_libcrypto_.size(), [this](size_t place) {
      Trial& trial = trials_[for_libcrypto_[place]];
      trial.result = trial.key->verify_classical(*trial.object, *trial.method);
    });
    tally.used_cpu = true;
  }
  batch_.process(engine_.get(), tally, items_to_follow);
  for (size_t i = 0; i < in_batch_.size(); ++i) {
    const Failure*& result = trials_[in_batch_[i]].result;
    if (batch_.items[i].status == Status::kOk) result = nullptr;
    if (batch_.items[i].status == Status::kBadKey) result = bad_key();
  }
}

}  // namespace gpusign::certs
