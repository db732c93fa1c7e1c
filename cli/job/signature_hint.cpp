#include "cli/job/signature_hint.h"

#include "cli/terminal/diagnostics.h"
#include "gpu/api/engine.h"

namespace gpusign {
namespace {

constexpr uint64_t kMaxTrials = 8;  // Each is a verification on the CPU.
constexpr size_t kShortestText = 64;

}  // namespace

bool is_encoded_text(Bytes signature) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_= \r\n";
  return signature.size() >= kShortestText &&
         as_text(signature).find_first_not_of(kDigits) == std::string_view::npos;
}

void LookalikeHint::consider(const Batch& batch, const Item& item, uint64_t record_number) {
  if (given_.test()) return;
  const auto may_verify = [this] { return trials_.fetch_add(1) < kMaxTrials; };
  const auto signature = batch.decoded(item.signature, item.signature_coding).value();
  const std::string cause = is_encoded_text(signature)
                                ? "is still base64 or hex text: it was encoded twice"
                                : explain_bad_signature(batch, item, signature, may_verify);
  if (cause.empty() || given_.test_and_set()) return;
  say("record " + std::to_string(record_number) + ": the signature " + cause);
}

}  // namespace gpusign
