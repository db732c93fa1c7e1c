// WOTS+ chains (FIPS 205, section 5). Their digits come from a node that the verifier recomputes,
// so they are public.
#pragma once

#include "gpu/schemes/slh_dsa/lanes.h"

namespace gpusign::slh_dsa {

// Takes each lane's x along its chain from position `from` to position `to` (Algorithm 5).
template <class H>
GPUSIGN_HD_LARGE void walk(const H& hasher, const typename H::Number& chain,
                           const typename H::Number& from, const typename H::Number& to,
                           typename H::Node& x) {
  uint32_t first = from[0];
  uint32_t last = to[0];
  bool alike = true;
  for (int l = 1; l < hasher.lanes(); ++l) {
    alike &= from[l] == from[0] && to[l] == to[0];
    first = from[l] < first ? from[l] : first;
    last = to[l] > last ? to[l] : last;
  }
  GPUSIGN_UNROLL(1)
  for (uint32_t step = first; step < last; ++step) {
    // The mask tells the compiler that all but one word of the address is the same in every step.
    const auto next = hasher.f(kChainStep, chain, in_every_lane<H::kWidth>(step & kChainEnd), x);
    if (alike) {
      x = next;
    } else {
      typename H::Number moves;
      for (int l = 0; l < H::kWidth; ++l) moves[l] = step - from[l] < to[l] - from[l];
      x.take(moves, next);
    }
  }
}

// Each lane's one-time public key (Algorithm 6).
template <class H>
GPUSIGN_HD typename H::Node one_time_public_key(const H& hasher, const typename H::Node& secret) {
  return hasher.t(kChainEnds, chains_for(H::kN), [&](int i) {
    const auto chain = in_every_lane<H::kWidth>(i);
    auto x = hasher.f(kChainSecret, chain, {}, secret);
    walk(hasher, chain, {}, in_every_lane<H::kWidth>(kChainEnd), x);
    return x;
  });
}

struct alignas(4) Chain {
  uint8_t signature;  // within its pool
  uint8_t index;
  uint8_t digit;
  uint8_t spare = 0;  // A chain is read as one word, so all of it must have been written.
};

// The chains of a few one-time signatures, which a team shares. Lanes that hash in step all wait
// for the longest chain among them, so chains are handed out in the order of their digits.
template <int kN, int kMaxSignatures>
class ChainPool {
 public:
  static constexpr int kChains = chains_for(kN);

  // By any one lane, for each signature. `node` is what it signs (Algorithm 7, steps 1 to 7).
  GPUSIGN_HD void set_digits(int signature, const uint8_t* node) {
    uint8_t* digits = &digits_[signature * kChains];
    int checksum = 2 * kN * kChainEnd;
    GPUSIGN_UNROLL(2)
    for (int i = 0; i < kN; ++i) {
      const uint8_t byte = node[i];
      digits[2 * i] = byte >> 4;
      digits[2 * i + 1] = byte & 15;
      checksum -= (byte >> 4) + (byte & 15);
    }
    for (int i = 0; i < 3; ++i) digits[2 * kN + i] = checksum >> (8 - 4 * i) & 15;
  }

  // By the whole team: a counting sort. It begins and ends with a barrier.
  template <class Team>
  GPUSIGN_HD void sort(const Team& team, int signatures) {
    const int count = signatures * kChains;
    for (int i = team.lane(); i <= int{kChainEnd}; i += Team::kSize) places_[i] = 0;
    team.sync();
    for (int i = team.lane(); i < count; i += Team::kSize) fetch_add(places_[digits_[i]], 1);
    team.sync();
    if (team.lane() == 0) {
      for (int digit = 1; digit <= int{kChainEnd}; ++digit) places_[digit] += places_[digit - 1];
    }
    team.sync();
    for (int i = team.lane(); i < count; i += Team::kSize) {
      order_[fetch_add(places_[digits_[i]], -1) - 1] = static_cast<uint16_t>(i);
    }
    team.sync();
  }

  // The lowest digits come first.
  GPUSIGN_HD Chain operator[](int place) const {
    const int i = order_[place];
    return {static_cast<uint8_t>(i / kChains), static_cast<uint8_t>(i % kChains), digits_[i]};
  }

 private:
  std::array<int, kChainEnd + 1> places_;
  std::array<uint16_t, kMaxSignatures * kChains> order_;
  std::array<uint8_t, kMaxSignatures * kChains> digits_;
};

// How many signatures a team pools, at most.
template <class H>
inline constexpr int kPooled = H::kWidth > 1 ? H::kWidth : 32;

}  // namespace gpusign::slh_dsa
