// Builds the batches of every job, and hands them to the engine.
#pragma once

#include "cli/job/outcome.h"
#include "cli/job/pipeline.h"
#include "cli/keys/key_set.h"
#include "gpu/api/engine.h"

namespace gpusign {

// A batch that has each key once, however many items use it.
class BatchBuilder : public Batch {
 public:
  explicit BatchBuilder(Operation what = Operation::kVerify);

  void clear() override;

  // Adds a key once, and returns its index in `keys`. `cache_id` is 0 for an inline key.
  uint32_t add_key(const KnownKey& known, const Algorithm& algorithm);
  uint32_t add_key(Bytes encoded, const Algorithm& algorithm, uint64_t cache_id = 0);

  // A `source` takes the place of the message.
  void add_item(const KnownKey& known, std::string_view message, std::string_view signature = {},
                MessageSource* source = nullptr);

  // An item's key, or null unless it was added as a KnownKey.
  [[nodiscard]] const KnownKey* known(const Item& item) const {
    return origins_[item.key].known.get();
  }

  // Gives each item of a stateful key a leaf, runs the engine and notes its back end in `tally`.
  // Every item then has an answer, or a why_no_leaf(). Leaves go to the earliest records, so with
  // such a key it first waits for the `turn`.
  void process(Engine& engine, Tally& tally, uint64_t to_follow = 0, Turn* turn = nullptr);

  // Why an item got no leaf, and so was not signed. Null if it has one, or needs none.
  [[nodiscard]] const std::string* why_no_leaf(const Item& item) const;

 private:
  struct Origin {
    uint64_t hash;
    std::shared_ptr<const KnownKey> known;
  };

  // The slot of the key that `matches`, or else the free slot where it belongs.
  template <class Predicate>
  uint32_t& probe(uint64_t hash, const Predicate& matches);
  void give_leaves();

  uint64_t seed_ = 0;            // Random, so that no input can be made to collide.
  std::vector<Origin> origins_;  // In step with `keys`.
  std::vector<uint32_t> slots_;  // Indices into both. A power of two, and at most half full.
  bool needs_leaves_ = false;
  std::map<const LeafSupply*, std::string> refusals_;
};

}  // namespace gpusign
