// SHA-256 through the x86 SHA extensions or those of ARMv8.
#pragma once

#include "gpu/math/lane_hashes.h"

namespace gpusign {

struct Sha256Instructions {
  void (*compress_blocks)(Sha256State& state, std::span<const uint8_t> whole_blocks);
  LaneHashes::Compress<uint32_t>* compress_lanes;
};

// This processor's SHA-256 instructions, or null if it has none.
const Sha256Instructions* sha256_instructions();

}  // namespace gpusign
