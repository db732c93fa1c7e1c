// Many independent hashes at once, for schemes that are made of little else. The states lie in
// memory, so one build of a scheme's code serves every instruction set.
#pragma once

#include "gpu/base/instruction_set.h"
#include "gpu/math/keccak.h"
#include "gpu/math/sha2.h"

namespace gpusign {

// The hashes in one call: two AVX-512 vectors of 64-bit words, or one of 32-bit words.
inline constexpr int kHashLanes = 16;

// kWords words for each of kLanes hashes. Word i of lane l is [i][l].
template <class Word, int kWords, int kLanes = kHashLanes>
using Sliced = std::array<std::array<Word, kLanes>, kWords>;

// The hash cores of one instruction set. Each gives its results in the first `lanes` lanes, and may
// change the others.
struct LaneHashes {
  template <class Word>
  using Compress = void(const Sliced<Word, 8>& from, const Sliced<Word, 16>& block,
                        Sliced<Word, 8>& to, int lanes);  // `to` may be `from`.
  // Reads a block of big-endian words for each lane. Every one of the addresses can be read.
  template <class Word>
  using Load = void(const std::array<const uint8_t*, kHashLanes>& from, Sliced<Word, 16>& block,
                    int lanes);

  Compress<uint32_t>* sha256;
  Compress<uint64_t>* sha512;
  void (*keccak)(Sliced<uint64_t, 25>& state, int lanes);
  // Adds whole blocks of SHAKE256 to one state, and permutes it after each.
  void (*shake256_blocks)(KeccakState& state, std::span<const uint8_t> blocks) = nullptr;
  Load<uint32_t>* load_narrow = nullptr;
  Load<uint64_t>* load_wide = nullptr;
};

// The fastest cores that this processor has with `set`. For kScalar, one lane after another.
const LaneHashes& lane_hashes(InstructionSet set = instruction_set_in_use());

// The cores that use vector lanes alone, without the processor's SHA instructions.
template <InstructionSet kSet>
LaneHashes plain_lane_hashes();

template <class Word, size_t kWords, size_t kLanes>
GPUSIGN_HD std::array<Word, kWords> lane_of(
    const std::array<std::array<Word, kLanes>, kWords>& sliced, int lane) {
  std::array<Word, kWords> words;
  GPUSIGN_UNROLL_ON_DEVICE
  for (size_t i = 0; i < kWords; ++i) words[i] = sliced[i][lane];
  return words;
}

template <class Word, size_t kWords, size_t kLanes>
GPUSIGN_HD void set_lane(std::array<std::array<Word, kLanes>, kWords>& sliced, int lane,
                         const std::array<Word, kWords>& words) {
  GPUSIGN_UNROLL_ON_DEVICE
  for (size_t i = 0; i < kWords; ++i) sliced[i][lane] = words[i];
}

}  // namespace gpusign
