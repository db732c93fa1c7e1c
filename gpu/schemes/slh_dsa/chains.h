// WOTS+ chains (FIPS 205, section 5). Their digits come from a node that the verifier recomputes,
// so they are public.
#pragma once

#include "gpu/schemes/slh_dsa/lanes.h"

namespace gpusign::slh_dsa {

// chain (Algorithm 5): advances each lane's x from position `from` to position `to` of the chain
// with address `chain`.
template <class H>
GPUSIGN_HD_LARGE void wots_chain(const H& hasher, const typename H::Number& chain,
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
    // The mask tells the compiler that all but one word of ADRS is the same in every step.
    const auto next = hasher.f(kWotsHash, chain, in_every_lane<H::kWidth>(step & kChainEnd), x);
    if (alike) {
      x = next;
    } else {
      typename H::Number moves;
      for (int l = 0; l < H::kWidth; ++l) moves[l] = step - from[l] < to[l] - from[l];
      x.take(moves, next);
    }
  }
}

// wots_pkGen (Algorithm 6): each lane's WOTS+ public key.
template <class H>
GPUSIGN_HD typename H::Node wots_pk_gen(const H& hasher, const typename H::Node& sk_seed) {
  return hasher.t(kWotsPk, wots_len(H::kN), [&](int i) {
    const auto chain = in_every_lane<H::kWidth>(i);
    auto x = hasher.f(kWotsPrf, chain, {}, sk_seed);
    wots_chain(hasher, chain, {}, in_every_lane<H::kWidth>(kChainEnd), x);
    return x;
  });
}

// One chain of one WOTS+ signature: its chain address, and the digit msg[index] that it signs.
struct alignas(4) Chain {
  uint8_t signature;  // within its pool
  uint8_t index;
  uint8_t digit;
  uint8_t spare = 0;  // A chain is read as one word, so all of it must have been written.
};

// The chains of a few WOTS+ signatures, which a team shares. Lanes that hash in step all wait for
// the longest chain among them, so chains are handed out in the order of their digits.
template <int kN, int kMaxSignatures>
class ChainPool {
 public:
  static constexpr int kWotsLen = wots_len(kN);

  // Converts the signed `node` to base w and appends the checksum (Algorithms 7 and 8, steps 1 to
  // 7). Any one lane calls it for each signature.
  GPUSIGN_HD void set_digits(int signature, const uint8_t* node) {
    uint8_t* digits = &digits_[signature * kWotsLen];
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

  // A counting sort of the chains by digit, by the whole team. It begins and ends with a barrier.
  template <class Team>
  GPUSIGN_HD void sort(const Team& team, int signatures) {
    const int count = signatures * kWotsLen;
    for (int i = team.lane(); i <= int{kChainEnd}; i += Team::kSize) offsets_[i] = 0;
    team.sync();
    for (int i = team.lane(); i < count; i += Team::kSize) fetch_add(offsets_[digits_[i]], 1);
    team.sync();
    if (team.lane() == 0) {
      for (int digit = 1; digit <= int{kChainEnd}; ++digit) offsets_[digit] += offsets_[digit - 1];
    }
    team.sync();
    for (int i = team.lane(); i < count; i += Team::kSize) {
      order_[fetch_add(offsets_[digits_[i]], -1) - 1] = static_cast<uint16_t>(i);
    }
    team.sync();
  }

  // The chain at `position` of the sorted order, lowest digits first.
  GPUSIGN_HD Chain operator[](int position) const {
    const int i = order_[position];
    return {static_cast<uint8_t>(i / kWotsLen), static_cast<uint8_t>(i % kWotsLen), digits_[i]};
  }

 private:
  std::array<int, kChainEnd + 1> offsets_;
  std::array<uint16_t, kMaxSignatures * kWotsLen> order_;
  std::array<uint8_t, kMaxSignatures * kWotsLen> digits_;
};

// The most WOTS+ signatures that a team pools.
template <class H>
inline constexpr int kPooled = H::kWidth > 1 ? H::kWidth : 32;

}  // namespace gpusign::slh_dsa
