#include "cli/job/batch_builder.h"

#include <openssl/crypto.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "gpu/api/random_streams.h"

namespace gpusign {
namespace {

constexpr uint32_t kFree = UINT32_MAX;
constexpr size_t kFirstSlots = 16;

}  // namespace

BatchKeys::BatchKeys() : slots_(kFirstSlots, kFree) {
  system_random({reinterpret_cast<uint8_t*>(&seed_), sizeof(seed_)});
}

void BatchKeys::clear() {
  keys_.clear();
  needs_leaves_ = false;
  refusals_.clear();
  std::fill(slots_.begin(), slots_.end(), kFree);
}

template <class Predicate>
uint32_t& BatchKeys::probe(uint64_t hash, const Predicate& matches) {
  for (uint64_t place = hash;; ++place) {
    uint32_t& slot = slots_[place & (slots_.size() - 1)];
    if (slot == kFree || (keys_[slot].hash == hash && matches(slot))) return slot;
  }
}

void BatchKeys::make_room() {
  if (2 * keys_.size() < slots_.size()) return;
  slots_.assign(2 * slots_.size(), kFree);
  for (uint32_t index = 0; index < keys_.size(); ++index) {
    probe(keys_[index].hash, [](uint32_t) { return false; }) = index;
  }
}

uint32_t BatchKeys::add(Batch& batch, const KnownKey& known, const Algorithm& algorithm) {
  make_room();
  const uint64_t hash = XXH3_64bits_withSeed(&known.cache_id, sizeof(known.cache_id), seed_);
  uint32_t& slot = probe(hash, [&](uint32_t index) {
    return keys_[index].known.get() == &known && batch.keys[index].algorithm == &algorithm;
  });
  if (slot == kFree) {
    slot = static_cast<uint32_t>(keys_.size());
    keys_.push_back({hash, known.shared_from_this()});
    BatchKey& key = batch.keys.emplace_back();
    key.algorithm = &algorithm;
    key.encoded = batch.operation == Operation::kSign ? batch.add(known.key.secret_key)
                                                      : batch.add(known.key.public_key);
    key.cache_id = known.cache_id;
    needs_leaves_ |= batch.operation == Operation::kSign && known.leaves != nullptr;
  }
  return slot;
}

uint32_t BatchKeys::add_inline(Batch& batch, Bytes encoded, const Algorithm& algorithm) {
  make_room();
  const bool secret = batch.operation == Operation::kSign;
  // The hash picks addresses, so of a secret it sees only a one-way digest.
  const std::array<uint8_t, 32> digest = secret ? sha256(encoded) : std::array<uint8_t, 32>{};
  const Bytes hashed = secret ? digest : encoded;
  const uint64_t hash = XXH3_64bits_withSeed(hashed.data(), hashed.size(), seed_);
  uint32_t& slot = probe(hash, [&](uint32_t index) {
    const BatchKey& key = batch.keys[index];
    if (key.cache_id != 0 || key.algorithm != &algorithm || key.encoded.size != encoded.size()) {
      return false;
    }
    const uint8_t* held = batch.input_at(key.encoded).data();
    return secret ? CRYPTO_memcmp(held, encoded.data(), encoded.size()) == 0
                  : std::equal(encoded.begin(), encoded.end(), held);
  });
  if (slot == kFree) {
    slot = static_cast<uint32_t>(keys_.size());
    keys_.push_back({hash, nullptr});
    BatchKey& key = batch.keys.emplace_back();
    key.algorithm = &algorithm;
    key.encoded = batch.add(encoded);
    key.wants_public_key = secret;
  }
  return slot;
}

void BatchKeys::give_leaves(Batch& batch) {
  if (!needs_leaves_) return;
  std::map<LeafSupply*, std::vector<Item*>> takers;
  for (Item& item : batch.items) {
    const KnownKey* key = known(item.key);
    if (key != nullptr && key->leaves != nullptr) takers[key->leaves.get()].push_back(&item);
  }
  for (const auto& [supply, items] : takers) refusals_[supply] = supply->give(batch, items);
}

const std::string* BatchKeys::why_no_leaf(const Item& item) const {
  if (!needs_leaves_ || item.has_leaf) return nullptr;
  const KnownKey* key = known(item.key);
  return key != nullptr && key->leaves != nullptr ? &refusals_.at(key->leaves.get()) : nullptr;
}

}  // namespace gpusign
