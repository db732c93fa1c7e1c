#include "cli/job/signature_hint.h"

#include "cli/terminal/diagnostics.h"
#include "gpu/api/engine.h"

namespace gpusign {
namespace {

constexpr uint64_t kMaxTrials = 8;  // Each is a verification on the CPU.
constexpr size_t kShortestText = 64;
// After the header byte 0x30 + log n and the nonce. NIST's signed messages have 0x20 + log n here.
constexpr size_t kFalconNonceEnd = 41;

bool has_lookalike(const Algorithm& algorithm) {
  return algorithm.family == SchemeFamily::kMlDsa || algorithm.family == SchemeFamily::kDilithium;
}

const Algorithm* lookalike_of(const Algorithm& own) {
  if (!has_lookalike(own)) return nullptr;
  for (const Algorithm& other : algorithms()) {
    if (&other != &own && has_lookalike(other) && other.public_key_bytes == own.public_key_bytes) {
      return &other;
    }
  }
  return nullptr;
}

bool verifies_as(const Algorithm& algorithm, const Batch& batch, const Item& item,
                 Bytes signature) {
  Batch trial;
  trial.operation = Operation::kVerify;
  BatchKey& key = trial.keys.emplace_back();
  key.algorithm = &algorithm;
  key.encoded = trial.add(batch.input_at(batch.keys[item.key].encoded));
  Item& again = trial.items.emplace_back();
  again.message = trial.add(batch.input_at(item.message));
  again.source = item.source;
  again.signature = trial.add(signature);
  EngineContext context(1);
  make_cpu_engine(context)->process(trial);
  return again.status == Status::kOk;
}

}  // namespace

bool is_encoded_text(Bytes signature) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_= \r\n";
  return signature.size() >= kShortestText &&
         as_text(signature).find_first_not_of(kDigits) == std::string_view::npos;
}

std::string LookalikeHint::find_cause(const Batch& batch, const Item& item) {
  const Algorithm& own = *batch.keys[item.key].algorithm;
  const Bytes signature = batch.input_at(item.signature);
  const auto verifies = [&](const Algorithm& algorithm, Bytes bytes) {
    return trials_.fetch_add(1) < kMaxTrials && verifies_as(algorithm, batch, item, bytes);
  };
  if (is_encoded_text(signature)) return "is still base64 or hex text: it was encoded twice";
  if (own.family == SchemeFamily::kFalcon && signature.size() > kFalconNonceEnd &&
      signature[kFalconNonceEnd] == signature[0] - 0x10) {
    std::vector<uint8_t> mended(signature.begin(), signature.end());
    mended.erase(mended.begin() + kFalconNonceEnd);
    if (verifies(own, mended)) {
      return "has a second header byte at offset 41, as Bouncy Castle 1.72 writes it, and "
             "verifies without that";
    }
  }
  const Algorithm* other = lookalike_of(own);
  if (other == nullptr || signature.size() != other->signature_bytes) return {};
  // At the lowest level even the signatures have one size.
  const bool alike = own.signature_bytes == other->signature_bytes;
  if (alike && !verifies(*other, signature)) return {};
  return (alike ? "verifies as " : "has the length of ") + std::string(other->name) +
         ", but the key is taken as " + std::string(own.name) +
         "; Dilithium and ML-DSA do not interoperate";
}

void LookalikeHint::consider(const Batch& batch, const Item& item, uint64_t record_number) {
  if (given_.test()) return;
  const std::string cause = find_cause(batch, item);
  if (cause.empty() || given_.test_and_set()) return;
  say("record " + std::to_string(record_number) + ": the signature " + cause);
}

}  // namespace gpusign
