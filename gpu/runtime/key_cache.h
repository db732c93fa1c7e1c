#pragma once

#include <list>
#include <map>
#include <mutex>
#include <unordered_map>

#include "gpu/runtime/device.h"

namespace gpusign {

// Expanded keys in a bounded amount of a device's memory. When it is full, a new key replaces the
// least recently used idle key of its own size. Thread-safe.
class KeyCache {
  struct Entry {
    uint64_t tag;
    uint8_t* memory;
    int users;
    bool ready;
  };
  struct Shelf {               // the keys of one size
    std::list<Entry> entries;  // least recently used first
    std::unordered_map<uint64_t, std::list<Entry>::iterator> by_tag;
    size_t next_slab_entries = 1;
  };

 public:
  // A hold on an entry, which is not replaced until the hold is released.
  struct Lease {
    uint8_t* memory;
    bool ready;  // If not, the holder is the only one, and may expand the key into `memory`.
    Shelf* shelf;
    std::list<Entry>::iterator entry;
  };

  KeyCache(Device& device, size_t budget_bytes) : device_(device) { reset(budget_bytes); }

  [[nodiscard]] size_t budget() const { return budget_; }

  // The entry for the key with a nonzero `tag`, found or new. Nothing if there is no room, or
  // another thread is still expanding this key.
  std::optional<Lease> acquire(uint64_t tag, size_t size);
  // Counts `uses` of a key whose entry is costly to fill. True if that entry is ready, or the count
  // has reached `least_uses`. The count then starts again, in case the entry is replaced.
  bool earns_entry(uint64_t tag, size_t size, uint32_t uses, uint32_t least_uses);
  // Says that the key is expanded and sound. An entry released without this is forgotten.
  void publish(const Lease& lease);
  void release(const Lease& lease) noexcept;
  // Forgets every key and frees its memory. No lease may be held.
  void reset(size_t budget_bytes);

 private:
  void add_slab(Shelf& shelf, size_t size);

  Device& device_;
  size_t budget_ = 0;
  std::mutex mutex_;  // Guards everything below, and every Entry.
  size_t unspent_ = 0;
  std::map<size_t, Shelf> shelves_;
  std::vector<DeviceMemory> slabs_;
  std::unordered_map<uint64_t, uint32_t> uses_;  // Of keys that have yet to earn an entry, by tag.
};

// One thread's way into a KeyCache. It keeps some leases after their use, so that threads which go
// round the same many keys do not queue for the cache's lock.
class KeyHolder {
 public:
  KeyHolder(KeyCache& cache, size_t most_kept_bytes)
      : cache_(cache), most_kept_bytes_(most_kept_bytes) {}
  KeyHolder(const KeyHolder&) = delete;
  KeyHolder& operator=(const KeyHolder&) = delete;
  ~KeyHolder() { release_all(); }

  // As in KeyCache. The lease lasts at least until end_use().
  std::optional<KeyCache::Lease> acquire(uint64_t tag, size_t size);
  void end_use() noexcept;

  bool earns_entry(uint64_t tag, size_t size, uint32_t uses, uint32_t least_uses) {
    return kept_.contains(tag) || cache_.earns_entry(tag, size, uses, least_uses);
  }

 private:
  void release_all() noexcept;

  KeyCache& cache_;
  const size_t most_kept_bytes_;
  std::unordered_map<uint64_t, KeyCache::Lease> kept_;  // Those that were ready, by tag.
  size_t kept_bytes_ = 0;
  std::vector<KeyCache::Lease> fresh_;  // The others.
};

}  // namespace gpusign
