// The lanes of SLH-DSA's kernels. A thread computes kWidth independent hashes in step: one on the
// GPU, and kHashLanes on the CPU, whose vector units run them together. So every kernel is written
// once, over arrays with a lane for each hash.
#pragma once

#include "gpu/math/lane_hashes.h"
#include "gpu/schemes/slh_dsa/params.h"

namespace gpusign::slh_dsa {

// A number for each lane.
template <int kWidth>
using Numbers = std::array<uint32_t, kWidth>;

template <int kWidth>
GPUSIGN_HD Numbers<kWidth> in_every_lane(uint32_t number) {
  Numbers<kWidth> numbers;
  for (uint32_t& each : numbers) each = number;
  return numbers;
}

// An n-byte string for each lane: in big-endian words of 32 bits for SHA-2, and in little-endian
// words of 64 for SHAKE.
template <class Word, int kN, int kWidth>
struct Nodes {
  static constexpr int kWords = kN / sizeof(Word);

  GPUSIGN_HD void load(int lane, const uint8_t* bytes) {
    GPUSIGN_UNROLL(4)
    for (int i = 0; i < kN / 8; ++i) {
      const auto word = load_aligned<uint64_t>(bytes + 8 * i);
      if constexpr (sizeof(Word) == 8) {
        words[i][lane] = word;
      } else {
        words[2 * i][lane] = swap_bytes(static_cast<uint32_t>(word));
        words[2 * i + 1][lane] = swap_bytes(static_cast<uint32_t>(word >> 32));
      }
    }
  }

  GPUSIGN_HD void store(int lane, uint8_t* bytes) const {
    GPUSIGN_UNROLL(4)
    for (int i = 0; i < kN / 8; ++i) {
      if constexpr (sizeof(Word) == 8) {
        store_aligned(bytes + 8 * i, words[i][lane]);
      } else {
        store_aligned(bytes + 8 * i, uint64_t{swap_bytes(words[2 * i + 1][lane])} << 32 |
                                         swap_bytes(words[2 * i][lane]));
      }
    }
  }

  // Takes the lanes of `other` in which `chosen` is 1, and keeps those in which it is 0.
  GPUSIGN_HD void take(const Numbers<kWidth>& chosen, const Nodes& other) {
    GPUSIGN_UNROLL_ON_DEVICE
    for (int i = 0; i < kWords; ++i) {
      for (int l = 0; l < kWidth; ++l) {
        words[i][l] ^= (words[i][l] ^ other.words[i][l]) & (Word{0} - chosen[l]);
      }
    }
  }

  Sliced<Word, kWords, kWidth> words;
};

// Out-of-line copies of the SHA-2 compression and the Keccak permutation, for a thread's rare
// hashes. Inlined everywhere, they would crowd the hot loops out of the instruction cache.
template <class Word>
GPUSIGN_HD_COLD Sha2State<Word> compressed(Sha2State<Word> state, Sha2Block<Word> block) {
  sha2_compress(state, block);
  return state;
}

GPUSIGN_HD_COLD KeccakState permuted(KeccakState state) {
  keccak_permute(state);
  return state;
}

// Whether a hash is in a hot loop and so inlined, or calls the copies above.
enum class Heat : bool { kCold, kHot };

// The hash cores of one thread. Only its first lanes() lanes are in use.
template <int kWidth>
struct Cores {
  template <Heat kHeat, class Word>
  GPUSIGN_HD void compress(const Sliced<Word, 8, kWidth>& from,
                           const Sliced<Word, 16, kWidth>& block,
                           Sliced<Word, 8, kWidth>& to) const {
    if constexpr (kWidth > 1 && sizeof(Word) == 4) {
      wide->sha256(from, block, to, lanes());
    } else if constexpr (kWidth > 1) {
      wide->sha512(from, block, to, lanes());
    } else if constexpr (kHeat == Heat::kHot) {
      Sha2State<Word> state = lane_of(from, 0);
      sha2_compress(state, lane_of(block, 0));
      set_lane(to, 0, state);
    } else {
      set_lane(to, 0, compressed(lane_of(from, 0), lane_of(block, 0)));
    }
  }

  template <Heat kHeat>
  GPUSIGN_HD void permute(Sliced<uint64_t, 25, kWidth>& states) const {
    if constexpr (kWidth > 1) {
      wide->keccak(states, lanes());
    } else if constexpr (kHeat == Heat::kHot) {
      KeccakState state = lane_of(states, 0);
      keccak_permute(state);
      set_lane(states, 0, state);
    } else {
      set_lane(states, 0, permuted(lane_of(states, 0)));
    }
  }

  GPUSIGN_HD int lanes() const { return lanes_left < kWidth && kWidth > 1 ? lanes_left : kWidth; }

  const LaneHashes* wide;  // The CPU's vector hashes; not used if kWidth is 1.
  int lanes_left;          // The launch's lanes, from this thread's first on; at least 1.
};

// PK.seed, prepared for the tweakable hashes: as SHA-2 states, and as words for SHAKE.
struct PkSeed {
  Sha256State sha256;  // After the block that the padded seed fills.
  Sha512State sha512;
  std::array<uint64_t, kMaxN / 8> words;
};

GPUSIGN_HD uint64_t big_endian(uint64_t word) {
  return uint64_t{swap_bytes(static_cast<uint32_t>(word))} << 32 |
         swap_bytes(static_cast<uint32_t>(word >> 32));
}

GPUSIGN_HD_COLD void prepare_seed(Params p, const uint8_t* public_key, PkSeed& seed) {
  Sha256Block narrow{};
  Sha512Block wide{};
  GPUSIGN_UNROLL(4)
  for (int i = 0; i < kMaxN / 8; ++i) {
    seed.words[i] = 8 * i < p.n ? load_aligned<uint64_t>(public_key + 8 * i) : 0;
    wide[i] = big_endian(seed.words[i]);
    narrow[2 * i] = static_cast<uint32_t>(wide[i] >> 32);
    narrow[2 * i + 1] = static_cast<uint32_t>(wide[i]);
  }
  if (p.sha2) seed.sha256 = compressed(sha2_initial_state<uint32_t>(), narrow);
  if (p.sha2 && p.n > 16) seed.sha512 = compressed(sha2_initial_state<uint64_t>(), wide);
}

}  // namespace gpusign::slh_dsa
