// ML-DSA and Dilithium have public keys of one size, so a raw key is easily given the wrong name.
// Every signature then fails, and the verdict alone does not say why.
#pragma once

#include <atomic>

#include "gpu/batch.h"

namespace gpusign {

// Shared by the workers of a run.
class LookalikeHint {
 public:
  // Takes an item with a bad signature. If that is the other scheme's, it says so, once in a run.
  void consider(const Batch& batch, const Item& item, uint64_t record_number);

 private:
  std::atomic<uint64_t> trials_ = 0;
  std::atomic_flag given_;
};

}  // namespace gpusign
