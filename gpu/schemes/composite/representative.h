// The message representative M′ = Prefix ‖ Label ‖ len(ctx) ‖ ctx ‖ PH(M), which both halves of a
// composite signature sign.
#pragma once

#include "gpu/api/batch.h"
#include "gpu/base/worker_pool.h"
#include "gpu/schemes/composite/composite.h"

namespace gpusign::composite {

// Writes representatives into a batch's input. The hashes wait until all are known, so that they
// can go through vector lanes together, or be left to the engine.
class Representatives {
 public:
  explicit Representatives(Batch& batch) : batch_(batch) {}

  // Gives the place of an item's representative. Its message is not in hex or base64, and it stays
  // where it is until finish(). Unless it is `for_host`, only the engine may see the hash.
  Slice add(const Composite& set, Item& item, bool for_host);

  // An item whose source fails becomes Status::kUnreadable.
  void finish(WorkerPool& pool);

 private:
  struct Waiting {
    Item* item;
    Composite::Hash hash;
    Slice digest;
  };

  [[nodiscard]] Bytes message_of(const Item& item) const;
  void hash_alone(const Waiting& waiting) const;

  Batch& batch_;
  std::vector<Waiting> waiting_;
  std::vector<TextHash> for_engine_;
};

}  // namespace gpusign::composite
