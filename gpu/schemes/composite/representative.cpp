#include "gpu/schemes/composite/representative.h"

#include <algorithm>

#include "gpu/math/hash_each.h"
#include "gpu/math/keccak.h"

namespace gpusign::composite {
namespace {

constexpr std::string_view kPrefix = "CompositeAlgorithmSignatures2025";

}  // namespace

Slice Representatives::add(const Composite& set, Item& item) {
  const auto digest_bytes = static_cast<uint32_t>(set.hash_bytes());
  const Slice whole = Batch::append(
      batch_.input, kPrefix.size() + set.label.size() + 1 + item.context.size + digest_bytes);
  uint8_t* out = batch_.input_at(whole).data();
  out = std::ranges::copy(as_bytes(kPrefix), out).out;
  out = std::ranges::copy(as_bytes(set.label), out).out;
  *out++ = static_cast<uint8_t>(item.context.size);
  std::ranges::copy(batch_.input_at(item.context), out);
  waiting_.push_back({&item, set.hash, {whole.offset + whole.size - digest_bytes, digest_bytes}});
  return whole;
}

Bytes Representatives::message_of(const Item& item) const {
  if (item.message_coding == Coding::kNone) return batch_.input_at(item.message);
  return {batch_.text->data() + item.message.offset, item.message.size};
}

void Representatives::hash_alone(const Waiting& waiting) const {
  Item& item = *waiting.item;
  const auto absorb_into = [&](auto& hash) -> auto& {
    const auto absorb = [&](Bytes part) { hash.absorb(part); };
    if (item.source == nullptr) {
      absorb(message_of(item));
    } else if (!item.source->read(absorb)) {
      item.status = Status::kUnreadable;
    }
    return hash;
  };
  const std::span<uint8_t> out = batch_.input_at(waiting.digest);
  if (waiting.hash == Composite::Hash::kSha256) {
    Sha256 hash;
    absorb_into(hash).finish(out);
  } else if (waiting.hash == Composite::Hash::kSha512) {
    Sha512 hash;
    absorb_into(hash).finish(out);
  } else {
    Shake256 hash;
    absorb_into(hash).squeeze(out);
  }
}

void Representatives::finish(WorkerPool& pool) {
  std::vector<HashJob> narrow;
  std::vector<HashJob> wide;
  std::erase_if(waiting_, [&](const Waiting& waiting) {
    const Item& item = *waiting.item;
    if (item.source != nullptr || item.message.size > kLongestSentMessage ||
        waiting.hash == Composite::Hash::kShake256) {
      return false;
    }
    (waiting.hash == Composite::Hash::kSha256 ? narrow : wide)
        .push_back({message_of(item), batch_.input_at(waiting.digest).data()});
    return true;
  });
  hash_each<uint32_t>(narrow);
  hash_each<uint64_t>(wide);
  pool.for_each(waiting_.size(), [this](size_t i) { hash_alone(waiting_[i]); });
  waiting_.clear();
}

}  // namespace gpusign::composite
