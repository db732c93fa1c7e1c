#pragma once

#include <algorithm>

#include "gpu/schemes/xmss/hashes.h"

namespace gpusign::xmss {

// The CPU's `Sha`, for whichever instruction set is in use.
class CpuLanes {
 public:
  static constexpr int kWidth = kHashLanes;

  explicit CpuLanes(size_t count) : lanes_(static_cast<int>(std::min<size_t>(count, kWidth))) {}
  [[nodiscard]] int lanes() const { return lanes_; }

  [[nodiscard]] Nodes<kWidth> compress(const Nodes<kWidth>& state, const Nodes<kWidth>& first,
                                       const Nodes<kWidth>& second) const {
    Sliced<uint32_t, 16> block;
    for (int i = 0; i < 8; ++i) {
      block[i] = first.words[i];
      block[8 + i] = second.words[i];
    }
    Nodes<kWidth> next;
    if (lanes_ < kWidth) next = {};
    compress_(state.words, block, next.words, lanes_);
    return next;
  }

 private:
  LaneHashes::Compress<uint32_t>* compress_ = lane_hashes().sha256;
  int lanes_;
};

}  // namespace gpusign::xmss
