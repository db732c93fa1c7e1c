// SHA-2 against libcrypto, and every way of hashing in lanes against the scalar code.
#include <gtest/gtest.h>
#include <openssl/sha.h>

#include <numeric>

#include "gpu/api/hashing.h"
#include "gpu/math/lane_hashes.h"
#include "tests/support/quick_signers.h"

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

// Feeds its messages in parts of one or two blocks of SHA-512.
class PartFeed : public HashFeed {
 public:
  explicit PartFeed(const std::vector<Bytes>& messages)
      : digests(messages.size()), messages_(messages) {}

  bool begin(int slot) override {
    if (next_ == messages_.size()) return false;
    held_.at(slot) = {next_, messages_[next_]};
    ++next_;
    return true;
  }
  Part read(int slot) override {
    Bytes& rest = held_.at(slot).second;
    const size_t size = size_t{128} << slot % 2;
    if (rest.size() < size) return {rest, true};
    return {std::exchange(rest, rest.subspan(size)).first(size), false};
  }
  void end(int slot, Bytes digest) override { digests[held_.at(slot).first] = to_hex(digest); }

  std::vector<std::string> digests;

 private:
  const std::vector<Bytes>& messages_;
  size_t next_ = 0;
  std::array<std::pair<size_t, Bytes>, kSha512Slots> held_;
};

TEST(LaneHashes, MessagesOfAnyLengthsGetLibcryptosDigestsOnEverySet) {
  Random random(1);
  const ByteString text = random_bytes(random, 5000);
  std::vector<Bytes> messages(300);
  for (size_t i = 0; i < messages.size(); ++i) {
    messages[i] = Bytes(text).last(i % 7 == 0 ? random() % 5000 : i);
  }
  const InstructionSet best = instruction_set_in_use();
  for (const InstructionSet set : kInstructionSets) {
    if (!can_run(set)) continue;
    force_instruction_set(set);
    PartFeed feed(messages);
    sha512_each(feed, kSha512Slots);
    std::vector<ByteString> digests(messages.size());
    std::vector<HashJob> jobs;
    for (size_t i = 0; i < messages.size(); ++i) {
      digests[i].resize(i % 3 == 0 ? 64 : 32);
      jobs.push_back({messages[i], digests[i]});
    }
    hash_each(jobs);
    for (size_t i = 0; i < messages.size(); ++i) {
      const ByteString wide = sha2_by_libcrypto(Sha2Kind::kSha512, messages[i]);
      EXPECT_EQ(feed.digests[i], to_hex(wide)) << name_of(set);
      EXPECT_EQ(digests[i], i % 3 == 0 ? wide : sha2_by_libcrypto(Sha2Kind::kSha256, messages[i]))
          << name_of(set);
    }
  }
  force_instruction_set(best);
}

TEST(LaneHashes, WholeBlocksOfShake256AreAbsorbedAlikeOnEverySet) {
  Random random(2);
  const ByteString text = random_bytes(random, 1000);
  Shake256 bytewise;
  for (size_t i = 0; i < text.size(); ++i) bytewise.absorb(Bytes(text).subspan(i, 1));
  const InstructionSet best = instruction_set_in_use();
  for (const InstructionSet set : kInstructionSets) {
    if (!can_run(set)) continue;
    force_instruction_set(set);
    Shake256 at_once;
    at_once.absorb(Bytes(text).first(3));
    at_once.absorb(Bytes(text).subspan(3));
    EXPECT_EQ(at_once.padded_state(), bytewise.padded_state()) << name_of(set);
  }
  force_instruction_set(best);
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
