// SHA-2 against libcrypto, and every way of hashing in lanes against the scalar code.
#include <gtest/gtest.h>
#include <openssl/sha.h>

#include <numeric>

#include "gpu/math/lane_hashes.h"

namespace gpusign::test {
namespace {

template <class Hash, class Peer>
void expect_digests(const Peer& peer) {
  std::array<uint8_t, 400> text{};
  std::iota(text.begin(), text.end(), uint8_t{7});
  for (size_t size = 0; size <= text.size(); ++size) {
    Hash hash;
    hash.absorb(std::span(text).first(size / 3));
    hash.absorb(std::span(text).subspan(size / 3, size - size / 3));
    std::array<uint8_t, Hash::kDigestBytes> ours{};
    std::array<uint8_t, Hash::kDigestBytes> theirs{};
    hash.finish(ours);
    peer(text.data(), size, theirs.data());
    EXPECT_TRUE(ours == theirs) << size;
  }
}

TEST(Sha2, AgreesWithLibcryptoWithAndWithoutTheProcessorsInstructions) {
  for (const InstructionSet set : {InstructionSet::kScalar, instruction_set_in_use()}) {
    force_instruction_set(set);
    expect_digests<Sha256>(SHA256);
    expect_digests<Sha512>(SHA512);
  }
}

template <class Word, int kWords>
Sliced<Word, kWords> noise(uint64_t seed) {
  Sliced<Word, kWords> words;
  for (auto& row : words) {
    for (Word& word : row)
      word = static_cast<Word>(seed = seed * 0x5851f42d4c957f2d + (seed >> 29));
  }
  return words;
}

template <class Word>
bool compresses(LaneHashes::Compress<Word>* compress, int lanes) {
  const auto from = noise<Word, 8>(lanes);
  const auto block = noise<Word, 16>(100 + lanes);
  auto to = from;
  compress(to, block, to, lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    Sha2State<Word> state = lane_of(from, lane);
    sha2_compress(state, lane_of(block, lane));
    if (state != lane_of(to, lane)) return false;
  }
  return true;
}

bool permutes(const LaneHashes& hashes, int lanes) {
  const auto from = noise<uint64_t, 25>(lanes);
  auto to = from;
  hashes.keccak(to, lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    KeccakState state = lane_of(from, lane);
    keccak_permute(state);
    if (state != lane_of(to, lane)) return false;
  }
  return true;
}

TEST(LaneHashes, EverySetGivesTheScalarResultsForAnyNumberOfLanes) {
  const auto plain =
      for_each_vector_set<LaneHashes>([](auto set) { return plain_lane_hashes<set>(); });
  for (const InstructionSet set : kInstructionSets) {
    if (!can_run(set)) continue;
    for (const LaneHashes& hashes : {lane_hashes(set), plain[set]}) {
      for (int lanes = 1; hashes.keccak != nullptr && lanes <= kHashLanes; ++lanes) {
        EXPECT_TRUE(compresses<uint32_t>(hashes.sha256, lanes) &&
                    compresses<uint64_t>(hashes.sha512, lanes) && permutes(hashes, lanes))
            << name_of(set) << ", " << lanes;
      }
    }
  }
}

}  // namespace
}  // namespace gpusign::test
