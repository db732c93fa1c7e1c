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

  KeyCache(Device& device, size_t budget_bytes) : device_(device), budget_(budget_bytes) {}

  // The entry for the key with a nonzero `tag`, found or new. Nothing if there is no room, or
  // another thread is still expanding this key.
  std::optional<Lease> acquire(uint64_t tag, size_t size);
  // Says that the key is expanded and sound. An entry released without this is forgotten.
  void publish(const Lease& lease);
  void release(const Lease& lease) noexcept;
  // Forgets every key and frees its memory. No lease may be held.
  void reset(size_t budget_bytes);

 private:
  void add_slab(Shelf& shelf, size_t size);

  Device& device_;
  std::mutex mutex_;  // Guards everything below, and every Entry.
  size_t budget_;
  std::map<size_t, Shelf> shelves_;
  std::vector<DeviceMemory> slabs_;
};

}  // namespace gpusign
