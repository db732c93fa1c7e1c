// The product of Â with a vector, which key expansion, signing and verifying all need.
#pragma once

#include "gpu/schemes/ml_dsa/codec.h"

namespace gpusign::ml_dsa {

template <class S>
using MatrixRow = std::array<NarrowPoly, S::kColumns>;

// Starts to bring `object` into a card's L2 cache. A key that signs once is seldom there.
template <class Team, class T>
GPUSIGN_HD void prefetch([[maybe_unused]] const Team& team, [[maybe_unused]] const T& object) {
#ifdef __CUDA_ARCH__
  GPUSIGN_UNROLL_ON_DEVICE
  for (size_t first = 0; first < sizeof object; first += 128 * Team::kSize) {
    const size_t at = first + 128 * team.lane();
    if (at < sizeof object)
      asm volatile("prefetch.L2 [%0];" ::"l"(reinterpret_cast<const char*>(&object) + at));
  }
#endif
}

// A team's shared memory. These functions give each lane only its own elements of `vector`.
template <class S>
struct Workspace {
  // Sets `vector` to the NTT of polynomials whose fields hold top - x, and passes each x to `see`.
  template <int kBits, class Team, class See>
  GPUSIGN_HD void transform(const Team& team, int32_t top, const uint8_t* packed, const See& see) {
    // All the loads go first, so that their latencies overlap.
    GPUSIGN_UNROLL_ON_DEVICE
    for (int s = 0; s < S::kColumns; ++s) {
      const RegisterPoly<Team> a = bit_unpack<kBits>(team, top, packed + packed_bytes(kBits, s));
      for_each_element(team, [&](int e) { see(a[e]); });
      vector[s].store(team, a);
    }
    GPUSIGN_UNROLL(1)
    for (StoredPoly& stored : vector) {
      RegisterPoly<Team> a = stored.load(team);
      ntt(team, a, exchange);
      stored.store(team, a);
    }
  }

  template <class Team>
  GPUSIGN_HD Products<Team> times(const Team& team, const MatrixRow<S>& row) const {
    Products<Team> sum(team);
    GPUSIGN_UNROLL_ON_DEVICE
    for (int s = 0; s < S::kColumns; ++s) sum.add(row[s], vector[s].load(team));
    return sum;
  }

  std::array<StoredPoly, S::kColumns> vector;
  Exchange exchange;
};

// Stores the prepared NTT of `a`, whose coefficients are at most q in magnitude.
template <class Team>
GPUSIGN_HD void store_prepared(const Team& team, RegisterPoly<Team> a, Exchange& exchange,
                               StoredPoly& out) {
  ntt(team, a, exchange);
  for_each_element(team, [&](int e) { a[e] = prepare(a[e]); });
  out.store(team, a);
}

}  // namespace gpusign::ml_dsa
