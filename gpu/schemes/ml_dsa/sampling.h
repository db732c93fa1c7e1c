// What ML-DSA expands from seeds (FIPS 204, section 7.3), one thread to a polynomial.
#pragma once

#include "gpu/math/keccak.h"
#include "gpu/schemes/ml_dsa/codec.h"

namespace gpusign::ml_dsa {

// RejNTTPoly (Algorithm 30) for one entry of Â: calls take(i, value) for each of its values. ρ is
// public, so this may branch.
template <class Take>
GPUSIGN_HD void rej_ntt_poly(const uint8_t* rho, int row, int column, const Take& take) {
  KeccakState sponge{};
  GPUSIGN_UNROLL(4)
  for (int i = 0; i < kRhoBytes / 8; ++i) sponge[i] = load_aligned<uint64_t>(rho + 8 * i);
  sponge[kRhoBytes / 8] = kShakeSuffix << 16 | row << 8 | column;
  sponge[kShake128Words - 1] = kKeccakLastBit;

  for (int count = 0; count < kDegree;) {
    keccak_permute(sponge);
    GPUSIGN_UNROLL_ON_DEVICE
    for (int bit = 0; bit < 64 * kShake128Words; bit += 24) {
      uint64_t window = sponge[bit / 64] >> bit % 64;
      if (bit % 64 > 40) window |= sponge[bit / 64 + 1] << (64 - bit % 64);
      const auto value = static_cast<int32_t>(window & 0x7fffff);
      if (value < kQ && count < kDegree) take(count++, value);
    }
  }
}

// Samples one entry of Â into a NarrowPoly, prepared. From below q, a prepared value is within
// q²/2^33 < 2^23 - q of [0, q].
GPUSIGN_HD void expand_matrix_entry(const uint8_t* rho, int row, int column, void* prepared) {
  rej_ntt_poly(rho, row, column,
               [&](int i, int32_t value) { NarrowPoly::set(prepared, i, prepare(value)); });
}

// One polynomial of the mask y, packed as z is.
template <class S>
using PackedMask = std::array<uint64_t, packed_bytes(S::kZBits) / 8>;

// Writes a block of SHAKE256 to mask[first …], as far as that goes, where first % 2 is kOdd. A
// thread's stores are far from its neighbours', so they are wide. `mask` is 16-aligned.
template <int kOdd, size_t kWords>
GPUSIGN_HD void store_block(const KeccakState& sponge, std::array<uint64_t, kWords>& mask,
                            int first) {
  static_assert(kWords % 2 == 0);
  struct alignas(16) Pair {
    uint64_t low;
    uint64_t high;
  };
  GPUSIGN_UNROLL(8)
  for (int i = kOdd; i + 1 < kShake256Words; i += 2) {
    if (first + i < int{kWords}) store_aligned(&mask[first + i], Pair{sponge[i], sponge[i + 1]});
  }
  constexpr int kLone = kOdd == 1 ? 0 : kShake256Words - 1;
  if (first + kLone < int{kWords}) mask[first + kLone] = sponge[kLone];
}

// One polynomial of ExpandMask (Algorithm 34).
template <class S>
GPUSIGN_HD void expand_mask(const Hash& seed, uint32_t counter, PackedMask<S>& mask) {
  constexpr int kWords = packed_bytes(S::kZBits) / 8;
  KeccakState sponge{};
  GPUSIGN_UNROLL(8)
  for (size_t i = 0; i < seed.size(); ++i) sponge[i] = seed[i];
  sponge[seed.size()] = kShakeSuffix << 16 | counter;
  sponge[kShake256Words - 1] = kKeccakLastBit;
  GPUSIGN_UNROLL(1)
  for (int first = 0; first < kWords; first += kShake256Words) {
    keccak_permute(sponge);
    first % 2 == 0 ? store_block<0>(sponge, mask, first) : store_block<1>(sponge, mask, first);
  }
}

// The polynomial c, which has τ coefficients of ±1.
struct Challenge {
  template <class Team>
  GPUSIGN_HD RegisterPoly<Team> transformed(const Team& team, Exchange& exchange) const {
    RegisterPoly<Team> c;
    for_each_element(
        team, [&](int e) { c[e] = nonzero.element(team, e) - 2 * negative.element(team, e); });
    ntt(team, c, exchange);
    return c;
  }

  // One step of SampleInBall: c[i] = c[j], then c[j] = ±1, where c[i] was 0, j <= i and i >= 192.
  // The challenge of a rejected attempt is never published, so no address depends on j.
  GPUSIGN_HD void insert(uint32_t i, uint32_t j, uint32_t is_negative) {
    uint32_t was_nonzero = 0;
    uint32_t was_negative = 0;
    uint32_t in_word = 1U << j % 32;
#ifndef __CUDA_ARCH__
    // Keeps the compiler from shifting a whole vector by j, which Valgrind reports as a leak.
    asm("" : "+r"(in_word));
#endif
    GPUSIGN_UNROLL(8)
    for (uint32_t word = 0; word < 8; ++word) {
      const uint32_t bit = in_word & (0 - static_cast<uint32_t>(j / 32 == word));
      was_nonzero |= nonzero.words[word] & bit;
      was_negative |= negative.words[word] & bit;
      nonzero.words[word] |= bit;
      negative.words[word] = (negative.words[word] & ~bit) | (bit & (0 - is_negative));
    }
    GPUSIGN_UNROLL(2)
    for (uint32_t word = 6; word < 8; ++word) {
      const auto here = static_cast<uint32_t>(i / 32 == word);
      nonzero.words[word] |= (was_nonzero >> j % 32 & here) << i % 32;
      negative.words[word] |= (was_negative >> j % 32 & here) << i % 32;
    }
  }

  Bits nonzero;
  Bits negative;
};

inline constexpr const char* kWhySkipped = "a byte that the challenge skips is never used";

// SampleInBall (Algorithm 29), from the first `words` of c̃. Skipping a byte reveals only a byte
// that is not used.
template <class S>
GPUSIGN_HD Challenge sample_in_ball(const Hash& c_tilde, int words) {
  static_assert(S::kTau <= 64);
  KeccakState sponge{};
  GPUSIGN_UNROLL(8)
  for (int i = 0; i < 8; ++i) {
    sponge[i] |= i < words ? c_tilde[i] : 0;
    sponge[i + 1] = (1 << words >> (i + 1) & 1) * kShakeSuffix;
  }
  sponge[kShake256Words - 1] = kKeccakLastBit;

  Challenge c{};
  uint64_t signs = 0;
  uint32_t i = kDegree - S::kTau;
  for (int skipped = 8; i < kDegree; skipped = 0) {
    keccak_permute(sponge);
    std::array<uint64_t, kShake256Words> block;  // A copy, so that the sponge stays in registers.
    GPUSIGN_UNROLL(17)
    for (int word = 0; word < kShake256Words; ++word) block[word] = sponge[word];
    if (skipped != 0) signs = sponge[0];
    GPUSIGN_UNROLL(1)
    for (int byte = skipped; byte < 8 * kShake256Words && i < kDegree; ++byte) {
      const auto j = static_cast<uint32_t>(block[byte / 8] >> byte % 8 * 8 & 0xff);
      if (made_public(j > i, kWhySkipped)) continue;
      c.insert(i++, j, signs & 1);
      signs >>= 1;
    }
  }
  return c;
}

}  // namespace gpusign::ml_dsa
