#include "gpu/schemes/composite/representative.h"

#include <algorithm>

#include "gpu/api/hashing.h"
#include "gpu/math/keccak.h"
#include "gpu/math/sha2.h"

namespace gpusign::composite {
namespace {

constexpr std::string_view kPrefix = "CompositeAlgorithmSignatures2025";

bool is_short_sha2(const Item& item, Composite::Hash hash) {
  return item.source == nullptr && item.message.size <= kLongestSentMessage &&
         hash != Composite::Hash::kShake256;
}

}  // namespace

Slice Representatives::add(const Composite& set, Item& item, bool for_host) {
  const auto digest_bytes = static_cast<uint32_t>(set.hash_bytes());
  const Slice whole = Batch::append(
      batch_.input, kPrefix.size() + set.label.size() + 1 + item.context.size + digest_bytes);
  uint8_t* out = batch_.input_at(whole).data();
  out = std::ranges::copy(as_bytes(kPrefix), out).out;
  out = std::ranges::copy(as_bytes(set.label), out).out;
  *out++ = static_cast<uint8_t>(item.context.size);
  std::ranges::copy(batch_.input_at(item.context), out);
  const Slice digest = {whole.offset + whole.size - digest_bytes, digest_bytes};
  if (!for_host && item.message_coding == Coding::kBytes && is_short_sha2(item, set.hash)) {
    for_engine_.push_back({item.message, digest});
  } else {
    waiting_.push_back({&item, set.hash, digest});
  }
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
  batch_.text_hashes = batch_.add({reinterpret_cast<const uint8_t*>(for_engine_.data()),
                                   for_engine_.size() * sizeof(TextHash)});
  std::vector<HashJob> jobs;
  std::erase_if(waiting_, [&](const Waiting& waiting) {
    if (!is_short_sha2(*waiting.item, waiting.hash)) return false;
    jobs.push_back({message_of(*waiting.item), batch_.input_at(waiting.digest)});
    return true;
  });
  hash_each(jobs);
  pool.for_each(waiting_.size(), [this](size_t i) { hash_alone(waiting_[i]); });
}

}  // namespace gpusign::composite
