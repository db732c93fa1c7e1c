// The search for why a signature is bad, among the Confusions that its algorithm declares.
#include <algorithm>

#include "gpu/api/engine.h"

namespace gpusign {
namespace {

using Bytes = std::span<const uint8_t>;

// Whether `signature` is valid for the item's key and message, with the key taken as `algorithm`.
bool verifies_as(const Algorithm& algorithm, const Batch& batch, const Item& item,
                 Bytes signature) {
  Batch trial;
  trial.operation = Operation::kVerify;
  BatchKey& key = trial.keys.emplace_back();
  key.algorithm = &algorithm;
  key.encoded = trial.add(batch.input_at(batch.keys[item.key].encoded));
  Item& again = trial.items.emplace_back();
  again.message = trial.add(batch.decoded(item.message, item.message_coding).value());
  again.source = item.source;
  again.signature = trial.add(signature);
  EngineContext context(1);
  make_cpu_engine(context)->process(trial);
  return again.status == Status::kOk;
}

}  // namespace

std::string explain_bad_signature(const Batch& batch, const Item& item, Bytes signature,
                                  const std::function<bool()>& may_verify) {
  const Algorithm& own = *batch.keys[item.key].algorithm;
  const Confusions& confusions = own.confusions;
  const auto verifies = [&](const Algorithm& algorithm, Bytes bytes) {
    return may_verify() && verifies_as(algorithm, batch, item, bytes);
  };
  if (confusions.mend_signature != nullptr) {
    const std::optional<MendedSignature> mended = confusions.mend_signature(signature);
    if (mended && verifies(own, mended->bytes)) {
      return std::string(mended->mistake) + ", and verifies without that";
    }
  }
  const auto other = std::ranges::find(algorithms(), confusions.lookalike.name, &Algorithm::name);
  if (other == algorithms().end() || signature.size() != other->signature_bytes) return {};
  // If the two have signatures of one size, only a verification tells them apart.
  const bool same_size = own.signature_bytes == other->signature_bytes;
  if (same_size && !verifies(*other, signature)) return {};
  return (same_size ? "verifies as " : "has the length of ") + std::string(other->name) +
         ", but the key is taken as " + std::string(own.name) + "; " +
         std::string(confusions.lookalike.warning);
}

}  // namespace gpusign
