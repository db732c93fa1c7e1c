#include "gpu/runtime/key_cache.h"

#include <algorithm>

namespace gpusign {

std::optional<KeyCache::Lease> KeyCache::acquire(uint64_t tag, size_t size) {
  const std::scoped_lock lock(mutex_);
  Shelf& shelf = shelves_[size];
  std::list<Entry>::iterator entry;
  if (const auto found = shelf.by_tag.find(tag); found != shelf.by_tag.end()) {
    entry = found->second;
    if (!entry->ready) return std::nullopt;
  } else {
    if (shelf.entries.empty() || shelf.entries.front().tag != 0) add_slab(shelf, size);
    if (shelf.entries.empty()) return std::nullopt;
    // Entries in use are sent to the back, so a short search is enough.
    for (int tried = 0; (entry = shelf.entries.begin())->users != 0; ++tried) {
      if (tried == 8) return std::nullopt;
      shelf.entries.splice(shelf.entries.end(), shelf.entries, entry);
    }
    shelf.by_tag.emplace(tag, entry);
    shelf.by_tag.erase(entry->tag);
    entry->tag = tag;
    entry->ready = false;
  }
  ++entry->users;
  shelf.entries.splice(shelf.entries.end(), shelf.entries, entry);
  return Lease{entry->memory, entry->ready, &shelf, entry};
}

bool KeyCache::earns_entry(uint64_t tag, size_t size, uint32_t uses, uint32_t least_uses) {
  constexpr size_t kMostCounted = 65536;
  const std::scoped_lock lock(mutex_);
  const Shelf& shelf = shelves_[size];
  if (const auto found = shelf.by_tag.find(tag); found != shelf.by_tag.end()) {
    return found->second->ready;
  }
  if (uses_.size() == kMostCounted) uses_.clear();
  const auto total = uses_[tag] += uses;
  if (total < least_uses) return false;
  uses_.erase(tag);
  return true;
}

void KeyCache::publish(const Lease& lease) {
  const std::scoped_lock lock(mutex_);
  lease.entry->ready = true;
}

void KeyCache::release(const Lease& lease) noexcept {
  const std::scoped_lock lock(mutex_);
  --lease.entry->users;
  if (lease.entry->ready) return;
  lease.shelf->by_tag.erase(lease.entry->tag);
  lease.entry->tag = 0;
  lease.shelf->entries.splice(lease.shelf->entries.begin(), lease.shelf->entries, lease.entry);
}

void KeyCache::reset(size_t budget_bytes) {
  const std::scoped_lock lock(mutex_);
  shelves_.clear();
  slabs_.clear();
  budget_ = unspent_ = budget_bytes;
}

// Allocates more entries for a shelf. Each slab is four times the last, so that one key costs
// little memory and many keys cost few allocations.
void KeyCache::add_slab(Shelf& shelf, size_t size) {
  constexpr size_t kMostInSlab = 1024;
  constexpr size_t kLargeSlabBytes = size_t{64} << 20;  // A slab never goes to another shelf.
  const size_t count =
      std::min({shelf.next_slab_entries, kLargeSlabBytes / size + 1, unspent_ / size});
  if (count == 0) return;
  uint8_t* slab = slabs_.emplace_back(device_.allocate(count * size)).get();
  unspent_ -= count * size;
  shelf.next_slab_entries = std::min(4 * count, kMostInSlab);
  for (size_t i = 0; i < count; ++i) shelf.entries.push_front({0, slab + i * size, 0, false});
}

std::optional<KeyCache::Lease> KeyHolder::acquire(uint64_t tag, size_t size) {
  if (const auto found = kept_.find(tag); found != kept_.end()) return found->second;
  const std::optional<KeyCache::Lease> lease = cache_.acquire(tag, size);
  if (lease && lease->ready) {
    kept_.emplace(tag, *lease);
    kept_bytes_ += size;
  } else if (lease) {
    fresh_.push_back(*lease);
  }
  return lease;
}

void KeyHolder::end_use() noexcept {
  for (const KeyCache::Lease& lease : fresh_) cache_.release(lease);
  fresh_.clear();
  if (kept_bytes_ > most_kept_bytes_) release_all();
}

void KeyHolder::release_all() noexcept {
  for (const auto& [tag, lease] : kept_) cache_.release(lease);
  kept_.clear();
  kept_bytes_ = 0;
}

}  // namespace gpusign
