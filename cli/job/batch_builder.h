// Puts each key into a batch once, however many records use it.
#pragma once

#include "cli/keys/key_set.h"
#include "gpu/api/batch.h"

namespace gpusign {

class BatchKeys {
 public:
  BatchKeys();

  // For a new, empty batch.
  void clear();

  // Each returns an index into Batch::keys.
  uint32_t add(Batch& batch, const KnownKey& known, const Algorithm& algorithm);
  uint32_t add_inline(Batch& batch, Bytes encoded, const Algorithm& algorithm);

  // Null for an inline key.
  [[nodiscard]] const KnownKey* known(uint32_t index) const { return keys_[index].known.get(); }

  // Whether it is to sign with a stateful key.
  [[nodiscard]] bool needs_leaves() const { return needs_leaves_; }
  // Spends a leaf on each item of such a key. Call it once, when the batch is complete.
  void give_leaves(Batch& batch);
  // Why an item got none, and so was not signed. Null if it has one, or needs none.
  [[nodiscard]] const std::string* why_no_leaf(const Item& item) const;

 private:
  struct Origin {
    uint64_t hash;
    std::shared_ptr<const KnownKey> known;
  };

  // The slot of the key that `matches`, or else the free slot where it belongs.
  template <class Predicate>
  uint32_t& probe(uint64_t hash, const Predicate& matches);
  void make_room();

  uint64_t seed_ = 0;            // Random, so that no input can be made to collide.
  std::vector<Origin> keys_;     // In step with Batch::keys.
  std::vector<uint32_t> slots_;  // Indices into both. A power of two, and at most half full.
  bool needs_leaves_ = false;
  std::map<const LeafSupply*, std::string> refusals_;
};

}  // namespace gpusign
