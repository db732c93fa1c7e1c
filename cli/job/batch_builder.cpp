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

BatchBuilder::BatchBuilder(Operation what) : slots_(kFirstSlots, kFree) {
  operation = what;
  system_random({reinterpret_cast<uint8_t*>(&seed_), sizeof(seed_)});
}

void BatchBuilder::clear() {
  Batch::clear();
  origins_.clear();
  needs_leaves_ = false;
  refusals_.clear();
  std::ranges::fill(slots_, kFree);
}

template <class Predicate>
uint32_t& BatchBuilder::probe(uint64_t hash, const Predicate& matches) {
  for (uint64_t place = hash;; ++place) {
    uint32_t& slot = slots_[place & (slots_.size() - 1)];
    if (slot == kFree || (origins_[slot].hash == hash && matches(keys[slot]))) return slot;
  }
}

uint32_t BatchBuilder::add_key(Bytes encoded, const Algorithm& algorithm, uint64_t cache_id) {
  if (2 * keys.size() >= slots_.size()) {
    slots_.assign(2 * slots_.size(), kFree);
    for (uint32_t index = 0; index < keys.size(); ++index) {
      probe(origins_[index].hash, [](const BatchKey& /*key*/) { return false; }) = index;
    }
  }
  // The hash picks addresses, so of a secret it sees only a one-way digest.
  const bool is_inline_secret = operation == Operation::kSign && cache_id == 0;
  const auto digest = is_inline_secret ? sha256(encoded) : std::array<uint8_t, 32>{};
  const Bytes hashed = is_inline_secret ? digest : encoded;
  const uint64_t hash = cache_id != 0 ? XXH3_64bits_withSeed(&cache_id, sizeof cache_id, seed_)
                                      : XXH3_64bits_withSeed(hashed.data(), hashed.size(), seed_);
  uint32_t& slot = probe(hash, [&](const BatchKey& key) {
    if (key.cache_id != cache_id || key.algorithm != &algorithm) return false;
    if (cache_id != 0) return true;
    const Bytes held = input_at(key.encoded);
    return is_inline_secret ? held.size() == encoded.size() &&
                                  CRYPTO_memcmp(held.data(), encoded.data(), held.size()) == 0
                            : as_text(held) == as_text(encoded);
  });
  if (slot == kFree) {
    slot = static_cast<uint32_t>(keys.size());
    origins_.push_back({hash, nullptr});
    keys.push_back({&algorithm, add(encoded), cache_id, is_inline_secret, {}});
  }
  return slot;
}

uint32_t BatchBuilder::add_key(const KnownKey& known, const Algorithm& algorithm) {
  if (!items.empty()) {  // Neighbours mostly have the same key.
    const uint32_t last = items.back().key;
    if (origins_[last].known.get() == &known && keys[last].algorithm == &algorithm) return last;
  }
  const bool signing = operation == Operation::kSign;
  const uint32_t index =
      add_key(signing ? Bytes(known.key.secret_key) : Bytes(known.key.public_key), algorithm,
              known.cache_id);
  if (!origins_[index].known) origins_[index].known = known.shared_from_this();
  needs_leaves_ |= signing && known.leaves != nullptr;
  return index;
}

void BatchBuilder::add_item(const KnownKey& known, std::string_view message,
                            std::string_view signature, MessageSource* source) {
  const uint32_t key = add_key(known, *known.key.algorithm);
  Item& item = items.emplace_back();
  item.key = key;
  item.message = add(as_bytes(message));
  item.signature = add(as_bytes(signature));
  item.source = source;
}

void BatchBuilder::give_leaves() {
  std::map<LeafSupply*, std::vector<Item*>> takers;
  for (Item& item : items) {
    const KnownKey* key = known(item);
    if (key != nullptr && key->leaves != nullptr) takers[key->leaves.get()].push_back(&item);
  }
  for (const auto& [supply, own] : takers) refusals_[supply] = supply->give(*this, own);
}

void BatchBuilder::process(Engine& engine, Tally& tally, uint64_t to_follow, Turn* turn) {
  if (items.empty()) return;
  for (const BatchKey& key : keys) warn_if_withdrawn(*key.algorithm);
  if (needs_leaves_ && turn != nullptr) turn->await();
  if (needs_leaves_) give_leaves();
  items_to_follow = to_follow;
  (engine.process(*this) == Backend::kGpu ? tally.used_gpu : tally.used_cpu) = true;
  for (const Item& item : items) {
    const bool answered =
        item.status == Status::kOk || item.status == Status::kBadKey ||
        (item.status == Status::kBadSignature && operation == Operation::kVerify) ||
        (item.status == Status::kUnreadable && item.source != nullptr);
    if (!answered && why_no_leaf(item) == nullptr) {
      throw EngineError("the engine left an item without an answer");
    }
  }
}

const std::string* BatchBuilder::why_no_leaf(const Item& item) const {
  if (!needs_leaves_ || item.has_leaf) return nullptr;
  const KnownKey* key = known(item);
  return key != nullptr && key->leaves != nullptr ? &refusals_.at(key->leaves.get()) : nullptr;
}

}  // namespace gpusign
