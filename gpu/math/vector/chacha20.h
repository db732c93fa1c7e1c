// The ChaCha20 block function, for 4, 8 or 16 blocks at once.
#pragma once

#include "gpu/math/chacha20.h"
#include "gpu/math/vector/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::inline HWY_NAMESPACE {

inline constexpr int kChaChaBlocks = kLanesOf<uint32_t>;

// One block to a lane: lane l of each word belongs to block l.
using ChaChaBlocks = std::array<Vec<uint32_t>, 16>;

// A block of key stream in each lane. `position` is the counter, then the nonce.
void chacha20_blocks(const ChaChaKey& key, const std::array<Vec<uint32_t>, 4>& position,
                     ChaChaBlocks& out);

}  // namespace gpusign::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
