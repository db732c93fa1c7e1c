// Arithmetic modulo a large odd number, on public values. A team holds each integer between its
// lanes, and lane 0 has the lowest limbs. Every lane of the warp must reach each call.
#pragma once

#include "gpu/math/limbs.h"

namespace gpusign {

// A modulus n of at most kBits bits. R is 2^kBits.
template <int kBits, class Team>
class TeamModulus {
 public:
  static constexpr int kOwnLimbs = kBits / 32 / Team::kSize;
  using Share = Limbs<kOwnLimbs>;  // One lane's limbs of an integer.
  static_assert(32 * kOwnLimbs * Team::kSize == kBits);

  GPUSIGN_HD TeamModulus(const Team& team, const Share& n)
      : team_(team), n_(n), factor_(montgomery_factor(team.shuffle(n[0], 0))) {}

  // x + top·R, less n if it is not below n. `subtracted` says whether it was.
  struct Reduced {
    Share value;
    bool subtracted;
  };
  [[nodiscard]] GPUSIGN_HD Reduced reduce_once(const Share& x, uint32_t top = 0) const {
    Share less = x;
    const uint32_t carry = add_complement(less, n_, team_.lane() == 0 ? 1 : 0);
    const bool subtracted = (pass_carries(less, carry) | top) != 0;
    return {subtracted ? less : x, subtracted};
  }

  // 2x modulo n, for x < n.
  [[nodiscard]] GPUSIGN_HD Share twice(const Share& x) const {
    Share sum = x;
    const uint32_t top = pass_carries(sum, add_limbs(sum, x));
    return reduce_once(sum, top).value;
  }

  // Montgomery's product a·b/R modulo n, for a < n and any b. After each limb of b the sum is
  // below 2n. What a lane carries out of its share waits in `over`, and stays below 4.
  [[nodiscard]] GPUSIGN_HD Share multiply(const Share& a, const Share& b) const {
    const int lane_above = (team_.lane() + 1) % Team::kSize;
    Share sum{};
    uint64_t over = 0;
    GPUSIGN_UNROLL(1)
    for (int holder = 0; holder < Team::kSize; ++holder) {
      GPUSIGN_UNROLL_ON_DEVICE
      for (int i = 0; i < kOwnLimbs; ++i) {
        over += add_product(sum, a, team_.shuffle(b[i], holder));
        over += add_product(sum, n_, team_.shuffle(sum[0] * factor_, 0));
        over += team_.shuffle(sum[0], lane_above);  // The last lane gets lane 0's, which is 0.
        shift_down(sum, static_cast<uint32_t>(over));
        over >>= 32;
      }
    }
    const uint32_t top = pass_carries(sum, static_cast<uint32_t>(over));
    return reduce_once(sum, top).value;
  }

 private:
  // Adds each lane's carry to the share above. Every lane gets what leaves the last one.
  GPUSIGN_HD uint32_t pass_carries(Share& x, uint32_t carry) const {
    const int lane_below = (team_.lane() + Team::kSize - 1) % Team::kSize;
    const bool is_first = team_.lane() == 0;
    uint32_t top = 0;
    while (team_.any_in_warp(carry != 0)) {
      const uint32_t arriving = team_.shuffle(carry, lane_below);
      top += is_first ? arriving : 0;
      carry = add_limbs(x, Share{}, is_first ? 0 : arriving);
    }
    return team_.shuffle(top, 0);
  }

  const Team& team_;
  Share n_;
  uint32_t factor_;
};

}  // namespace gpusign
