#include "cli/pipeline/lookalike.h"

#include "cli/diagnostics.h"
#include "gpu/engine.h"

namespace gpusign {
namespace {

constexpr uint64_t kMaxTrials = 8;  // Each is a verification on the CPU.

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

bool verifies_as(const Algorithm& algorithm, const Batch& batch, const Item& item) {
  Batch trial;
  trial.operation = Operation::kVerify;
  BatchKey& key = trial.keys.emplace_back();
  key.algorithm = &algorithm;
  key.encoded = trial.add(batch.input_at(batch.keys[item.key].encoded));
  Item& again = trial.items.emplace_back();
  again.message = trial.add(batch.input_at(item.message));
  again.source = item.source;
  again.signature = trial.add(batch.input_at(item.signature));
  EngineContext context(1);
  make_cpu_engine(context)->process(trial);
  return again.status == Status::kOk;
}

}  // namespace

void LookalikeHint::consider(const Batch& batch, const Item& item, uint64_t record_number) {
  if (given_.test()) return;
  const Algorithm& own = *batch.keys[item.key].algorithm;
  const Algorithm* other = lookalike_of(own);
  if (other == nullptr || item.signature.size != other->signature_bytes) return;
  // At the lowest level even the signatures have one size.
  const bool alike = own.signature_bytes == other->signature_bytes;
  if (alike && (trials_.fetch_add(1) >= kMaxTrials || !verifies_as(*other, batch, item))) return;
  if (given_.test_and_set()) return;
  say("record " + std::to_string(record_number) + ": the signature " +
      (alike ? "verifies as " : "has the length of ") + std::string(other->name) +
      ", but the key is taken as " + std::string(own.name) +
      "; Dilithium and ML-DSA do not interoperate");
}

}  // namespace gpusign
