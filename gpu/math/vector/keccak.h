// Keccak-f[1600] and SHAKE over 2, 4 or 8 states at once, one to a lane.
#pragma once

#include "gpu/math/keccak.h"
#include "gpu/math/vector/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::inline HWY_NAMESPACE {

inline constexpr int kSponges = kLanesOf<uint64_t>;

// The byte strings that are joined to make one input. Those not given are empty.
using Parts = std::array<std::span<const uint8_t>, 4>;

struct Sponges {
  void permute();

  // Absorbs an input of any length into each of the first lanes, and pads it. The next permutation
  // gives the first block of output. `rate` is in words.
  void absorb(std::span<const Parts> inputs, int rate);

  void set(int lane, const KeccakState& state) {
    for (size_t i = 0; i < state.size(); ++i) words[i][lane] = state[i];
  }

  // Copies the first `count` words of a lane to `out`, which need not be aligned.
  void read(int lane, void* out, int count) const {
    for (int i = 0; i < count; ++i) {
      store_aligned(static_cast<uint8_t*>(out) + ptrdiff_t{8} * i, words[i][lane]);
    }
  }

  std::array<Lanes<uint64_t>, 25> words;
};

// LaneHashes::shake256_blocks.
void absorb_into_one(KeccakState& state, std::span<const uint8_t> blocks);

}  // namespace gpusign::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
