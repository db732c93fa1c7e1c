#include "gpu/math/lane_hashes.h"

#include "gpu/math/sha256_instructions.h"

namespace gpusign {
namespace {

template <class Word>
void load_each(const std::array<const uint8_t*, kHashLanes>& from, Sliced<Word, 16>& block,
               int lanes) {
  for (int lane = 0; lane < lanes; ++lane) {
    for (int i = 0; i < 16; ++i) {
      block[i][lane] = swap_bytes(load_aligned<Word>(from[lane] + i * sizeof(Word)));
    }
  }
}

void absorb_blocks(KeccakState& state, std::span<const uint8_t> blocks) {
  for (size_t at = 0; at < blocks.size(); keccak_permute(state)) {
    for (int i = 0; i < kShake256Words; ++i, at += 8)
      state[i] ^= load_aligned<uint64_t>(&blocks[at]);
  }
}

template <class Word>
void compress_each(const Sliced<Word, 8>& from, const Sliced<Word, 16>& block, Sliced<Word, 8>& to,
                   int lanes) {
  for (int lane = 0; lane < lanes; ++lane) {
    Sha2State<Word> state = lane_of(from, lane);
    sha2_compress(state, lane_of(block, lane));
    set_lane(to, lane, state);
  }
}

void permute_each(Sliced<uint64_t, 25>& states, int lanes) {
  for (int lane = 0; lane < lanes; ++lane) {
    KeccakState state = lane_of(states, lane);
    keccak_permute(state);
    set_lane(states, lane, state);
  }
}

#ifdef __x86_64__
// SHA-256 by whichever is faster: AVX-512 does all its lanes in the time that the SHA instructions
// take for about six.
void compress_with_avx512(const Sliced<uint32_t, 8>& from, const Sliced<uint32_t, 16>& block,
                          Sliced<uint32_t, 8>& to, int lanes) {
  static const LaneHashes plain = plain_lane_hashes<InstructionSet::kAvx512>();
  (lanes > 6 ? plain.sha256 : sha256_instructions()->compress_lanes)(from, block, to, lanes);
}
#endif

PerSet<LaneHashes> choose_lane_hashes() {
  auto all = for_each_vector_set<LaneHashes>([](auto set) {
    LaneHashes hashes = plain_lane_hashes<set>();
    if (sha256_instructions() == nullptr) return hashes;
    hashes.sha256 = sha256_instructions()->compress_lanes;
#ifdef __x86_64__
    if (set == InstructionSet::kAvx512) hashes.sha256 = compress_with_avx512;
#endif
    return hashes;
  });
  all.entries.front() = {compress_each<uint32_t>, compress_each<uint64_t>, permute_each,
                         absorb_blocks,           load_each<uint32_t>,     load_each<uint64_t>};
  return all;
}

}  // namespace

void shake256_absorb_blocks(KeccakState& state, std::span<const uint8_t> blocks) {
  lane_hashes().shake256_blocks(state, blocks);
}

const LaneHashes& lane_hashes(InstructionSet set) {
  static const PerSet<LaneHashes> all = choose_lane_hashes();
  return all[set];
}

}  // namespace gpusign
