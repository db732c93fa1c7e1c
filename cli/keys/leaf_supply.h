// Hands out each leaf of a stateful key once, whatever else signs with it and however this ends.
#pragma once

#include <atomic>
#include <mutex>

#include "cli/keys/keyring.h"
#include "gpu/api/stateful.h"

namespace gpusign {

// Throws UsageError if the state is missing or unsound.
uint32_t signatures_left(const Keyring& keyring, const Key& key);

class LeafSupply {
 public:
  // `key` is one of `keyring`. `seen` is the highest index that its state has had in this run; both
  // outlive this. Throws UsageError if it cannot sign for want of a sound state or tree.
  LeafSupply(const Keyring& keyring, const Key& key, std::atomic<uint32_t>& seen);

  // Other signers may take them at any moment.
  [[nodiscard]] uint32_t left() const { return signatures_left(keyring_, key_); }

  // Gives a leaf to as many of `items` as there are leaves for, from the first on, and only once
  // the disk has them as used. If some got none it returns why, and does not throw. Thread-safe.
  std::string give(Batch& batch, std::span<Item* const> items);

 private:
  struct Range {
    uint32_t first;
    uint32_t count;
  };
  Range reserve(size_t wanted);

  const Keyring& keyring_;
  Key key_;  // without its secrets
  KeyTree tree_;
  std::mutex mutex_;
  std::atomic<uint32_t>& seen_;  // The state must never be lower.
};

}  // namespace gpusign
