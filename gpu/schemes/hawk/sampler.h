// SamplerSign (Hawk, Algorithm 14). It neither branches on nor indexes by what it draws.
//
// The scheme draws x of a given parity t from the table for that parity, T0 or T1. The two
// interleave, so one count over both, the draw's *rank*, serves either: |x| is the rank, plus 1 if
// their parities differ. Hence all the hashing and comparing can be done before t is known.
#pragma once

#include "gpu/schemes/hawk/hashes.h"

namespace gpusign::hawk {

// A probability, as a multiple of 2^-78.
struct Probability {
  uint32_t high;  // 15 bits
  uint64_t low;   // 63 bits
};

inline constexpr int kMaxRank = 25;

// Hawk's tables T0 and T1, interleaved: entry 2k is T0[k] and entry 2k + 1 is T1[k]. Entry z is the
// probability, rounded down, that |x| >= z + 2 among the integers of z's parity, where x has the
// weight exp(-x²/8σ²). σ is σ_sign: 1.278 for Hawk-512 and 1.299 for Hawk-1024.
template <class P>
GPUSIGN_HD constexpr std::array<Probability, kMaxRank> interleaved_table() {
  if constexpr (P::kDegree == 512) {
    return {
        {{0x580b, 0x0c27920a04f8f267}, {0x35f9, 0x3c689d9213449dc9}, {0x1d34, 0x1c4ff17c204aa058},
         {0x0dd7, 0x7b908c81fce3524f}, {0x05b7, 0x5e63263be0098ffd}, {0x020c, 0x4ebefd8ff4f07378},
         {0x00a2, 0x56aedfb0876a3bd8}, {0x002b, 0x4628bc6b23887196}, {0x000a, 0x061e21d588cc61cc},
         {0x0001, 0x7f769211f07b326f}, {0x0000, 0x2ba568d92eec18e7}, {0x0000, 0x0668f461693dff8f},
         {0x0000, 0x00cf0f8687d3b009}, {0x0000, 0x001670db65964485}, {0x0000, 0x000216a0c344eb45},
         {0x0000, 0x00002ab6e11c2552}, {0x0000, 0x000002edf0b98a84}, {0x0000, 0x0000002c253c7e81},
         {0x0000, 0x000000023af3b2e7}, {0x0000, 0x0000000018c14abf}, {0x0000, 0x0000000000ebcc6a},
         {0x0000, 0x000000000007876e}, {0x0000, 0x00000000000034cf}, {0x0000, 0x000000000000013d},
         {0x0000, 0x0000000000000006}}};
  } else {
    return {
        {{0x58b0, 0x3aaa2eb76504e560}, {0x36fe, 0x01ae2b17728df2de}, {0x1e3a, 0x70e1c03e49bb683e},
         {0x0ea0, 0x6a00b82c69624c93}, {0x0632, 0x55cda662ef2d1c48}, {0x024a, 0x2685db30348656a4},
         {0x00bc, 0x31e874b355421bb7}, {0x0034, 0x430192770e205503}, {0x000c, 0x57c0676c029895a7},
         {0x0002, 0x5353bd4091aa96db}, {0x0000, 0x3d4d67696e51f820}, {0x0000, 0x09915a53d8667bee},
         {0x0000, 0x014a1a8a93f20738}, {0x0000, 0x0026670030160d5f}, {0x0000, 0x0003daf47e8dfb21},
         {0x0000, 0x0000557cd1c5f797}, {0x0000, 0x000006634617b3ff}, {0x0000, 0x0000006965e15b13},
         {0x0000, 0x00000005dbefb646}, {0x0000, 0x0000000047e9ab38}, {0x0000, 0x0000000002f93038},
         {0x0000, 0x00000000001b2445}, {0x0000, 0x000000000000d5a7}, {0x0000, 0x00000000000005aa},
         {0x0000, 0x0000000000000021}}};
  }
}

// The rank of a draw: how many entries of the table exceed `uniform`.
template <class P>
GPUSIGN_HD uint32_t rank_of(Probability uniform) {
  constexpr std::array<Probability, kMaxRank> kTable = interleaved_table<P>();
  // For entries with no high part, any high part is as good as the largest low one.
  const uint64_t capped = uniform.low | -uint64_t{-uniform.high >> 31} >> 1;
  uint32_t rank = 0;
  GPUSIGN_UNROLL(25)
  for (int z = 0; z < kMaxRank; ++z) {
    const Probability entry = kTable[z];
    const auto borrow =
        static_cast<uint32_t>(((entry.high == 0 ? capped : uniform.low) - entry.low) >> 63);
    rank += entry.high == 0 ? borrow : (uniform.high - entry.high - borrow) >> 31;
  }
  return rank;
}

// The sample x of a given parity, from a draw: a byte with the rank, and the sign in its top bit.
GPUSIGN_HD int32_t sample_of(uint32_t draw, uint32_t parity) {
  const uint32_t magnitude = (draw & 0x7f) + ((draw ^ parity) & 1);
  const uint32_t negative = draw >> 7;
  return static_cast<int32_t>((magnitude ^ -negative) + negative);
}

// A buffer for one instance's output, which comes in blocks of 17 words and is used in fives.
inline constexpr int kGroupWords = 5;
using SamplerBuffer = Words<kShake256Words + kGroupWords - 1>;

// Makes an instance's quarter of the 2n draws from its padded state. A group of words gives four,
// and the instances take turns to give four.
template <class P>
GPUSIGN_HD void draw_ranks(KeccakState state, int instance, SamplerBuffer& buffer, uint8_t* draws) {
  constexpr int kGroups = 2 * P::kDegree / (4 * kInstances);
  int held = 0;
  for (int group = 0; group < kGroups;) {
    keccak_permute(state);
    GPUSIGN_UNROLL(17)
    for (int i = 0; i < kShake256Words; ++i) buffer[held + i] = state[i];
    held += kShake256Words;
    const int used = kGroupWords * smaller(held / kGroupWords, kGroups - group);
    GPUSIGN_UNROLL(1)
    for (int at = 0; at < used; at += kGroupWords, ++group) {
      uint32_t four = 0;
      GPUSIGN_UNROLL(1)
      for (int k = 0; k < 4; ++k) {
        const uint64_t word = buffer[at + k];
        const auto high = static_cast<uint32_t>(buffer[at + 4] >> 16 * k & 0x7fff);
        four |= (rank_of<P>({high, word << 1 >> 1}) | static_cast<uint32_t>(word >> 63) << 7)
                << 8 * k;
      }
      store_aligned(draws + 4 * (kInstances * group + instance), four);
    }
    held -= used;
    GPUSIGN_UNROLL(1)
    for (int i = 0; i < held; ++i) buffer[i] = buffer[used + i];
  }
}

}  // namespace gpusign::hawk
