#include "gpu/api/algorithm.h"

#include "gpu/math/keccak.h"

namespace gpusign {

void derive_numbered_seed(std::span<const uint8_t> seed, uint64_t number,
                          std::span<uint8_t, kSeedBytes> out) {
  std::array<uint8_t, sizeof number> suffix{};
  store_aligned(suffix.data(), number);
  Shake256 sponge;
  sponge.absorb(seed);
  sponge.absorb(suffix);
  sponge.squeeze(out);
}

}  // namespace gpusign
