// Only the older interface lets libcrypto go on from a given state.
#define OPENSSL_API_COMPAT 10101

#include "gpu/api/hashing.h"

#include <openssl/sha.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "gpu/math/lane_hashes.h"

namespace gpusign {
namespace {

// With no more messages than this, libcrypto is faster on one after another.
int most_alone(size_t word_bytes) {
  const InstructionSet set = instruction_set_in_use();
  if (set == InstructionSet::kScalar) return kHashLanes;
  return set == InstructionSet::kAvx512 && word_bytes == 8 ? 1 : 2;
}

void compress_alone(Sha256State& state, Bytes blocks) {
  SHA256_CTX context{};
  std::ranges::copy(state, context.h);
  SHA256_Update(&context, blocks.data(), blocks.size());
  std::ranges::copy(context.h, state.begin());
}

void compress_alone(Sha512State& state, Bytes blocks) {
  SHA512_CTX context{};
  std::ranges::copy(state, context.h);
  SHA512_Update(&context, blocks.data(), blocks.size());
  std::ranges::copy(context.h, state.begin());
}

// The blocks of one padded message (FIPS 180-4, 5.1), a run at a time.
template <class Word>
class Blocks {
 public:
  static constexpr size_t kBytes = sizeof(Sha2Block<Word>);

  void start() {
    size_ = 0;
    ending_size_ = 0;
    is_in_ending_ = false;
  }

  // Fills `run` if it is empty. False at the end of the message.
  bool refill(HashFeed& feed, int slot) {
    while (run.empty()) {
      if (is_in_ending_) return false;
      is_in_ending_ = ending_size_ != 0;
      run = is_in_ending_ ? Bytes(ending_).first(ending_size_) : take(feed.read(slot));
    }
    return true;
  }

  Bytes run;

 private:
  Bytes take(const HashFeed::Part& part) {
    size_ += part.bytes.size();
    if (!part.is_last) return part.bytes;
    const size_t left_over = part.bytes.size() % kBytes;
    ending_.fill(0);
    std::ranges::copy(part.bytes.last(left_over), ending_.begin());
    ending_[left_over] = 0x80;
    ending_size_ = left_over + 2 * sizeof(Word) < kBytes ? kBytes : 2 * kBytes;
    store_aligned(&ending_[ending_size_ - 8], swap_bytes(8 * size_));
    return part.bytes.first(part.bytes.size() - left_over);
  }

  uint64_t size_;
  std::array<uint8_t, 2 * kBytes> ending_;
  size_t ending_size_;  // 0 until the last part.
  bool is_in_ending_;
};

template <class Word>
class LaneHasher {
 public:
  explicit LaneHasher(HashFeed& feed) : feed_(feed) { std::iota(slots_.begin(), slots_.end(), 0); }

  void run(int most_lanes) {
    const int alone = most_alone(sizeof(Word));
    for (bool has_more = true; has_more || busy_ > 0;) {
      while (has_more && busy_ < most_lanes) has_more = begin();
      if (end_finished() || busy_ == 0) continue;
      busy_ > alone ? compress_together() : compress_first();
    }
  }

 private:
  static constexpr size_t kBytes = Blocks<Word>::kBytes;

  Blocks<Word>& message_in(int lane) { return messages_[slots_[lane]]; }

  bool begin() {
    if (!feed_.begin(slots_[busy_])) return false;
    message_in(busy_).start();
    set_lane(states_, busy_++, sha2_initial_state<Word>());
    return true;
  }

  // Gives each of the others a run of blocks. True if any had finished.
  bool end_finished() {
    const int before = busy_;
    for (int lane = busy_ - 1; lane >= 0; --lane) {
      if (message_in(lane).refill(feed_, slots_[lane])) continue;
      std::array<uint8_t, sizeof(Sha2State<Word>)> digest;
      for (int i = 0; i < 8; ++i)
        store_aligned(&digest[i * sizeof(Word)], swap_bytes(states_[i][lane]));
      feed_.end(slots_[lane], digest);
      std::swap(slots_[lane], slots_[--busy_]);
      set_lane(states_, lane, lane_of(states_, busy_));
    }
    return busy_ != before;
  }

  void compress_first() {
    Sha2State<Word> state = lane_of(states_, 0);
    compress_alone(state, std::exchange(message_in(0).run, {}));
    set_lane(states_, 0, state);
  }

  // Goes to the end of the shortest run.
  void compress_together() {
    std::array<const uint8_t*, kHashLanes> from;
    size_t size = SIZE_MAX;
    for (int lane = 0; lane < kHashLanes; ++lane) {
      const Bytes run = message_in(lane < busy_ ? lane : 0).run;
      from[lane] = run.data();
      size = std::min(size, run.size());
    }
    const LaneHashes& cores = lane_hashes();
    alignas(64) Sliced<Word, 16> block;
    for (size_t done = 0; done < size; done += kBytes) {
      if constexpr (sizeof(Word) == 4) {
        cores.load_narrow(from, block, busy_);
        cores.sha256(states_, block, states_, busy_);
      } else {
        cores.load_wide(from, block, busy_);
        cores.sha512(states_, block, states_, busy_);
      }
      for (const uint8_t*& next : from) {
        next += kBytes;
        // The processor follows too few streams to read ahead for all the lanes.
        for (size_t at = 0; at < kBytes; at += 64) __builtin_prefetch(next + kBytes + at);
      }
    }
    for (int lane = 0; lane < busy_; ++lane)
      message_in(lane).run = message_in(lane).run.subspan(size);
  }

  HashFeed& feed_;
  std::array<Blocks<Word>, kHashLanes> messages_;  // By slot.
  std::array<int, kHashLanes> slots_;              // By lane. The busy lanes come first.
  int busy_ = 0;
  alignas(64) Sliced<Word, 8> states_{};
};

class JobFeed : public HashFeed {
 public:
  explicit JobFeed(std::span<const HashJob> jobs) : waiting_(jobs) {}

  bool begin(int slot) override {
    if (waiting_.empty()) return false;
    held_[slot] = waiting_.front();
    waiting_ = waiting_.subspan(1);
    return true;
  }
  Part read(int slot) override { return {held_[slot].message, true}; }
  void end(int slot, Bytes digest) override {
    std::ranges::copy(digest, held_[slot].digest.begin());
  }

 private:
  std::span<const HashJob> waiting_;
  std::array<HashJob, kHashLanes> held_;
};

}  // namespace

void hash_each(std::span<HashJob> jobs) {
  const auto is_narrow = [](const HashJob& job) {
    return job.digest.size() == Sha256::kDigestBytes;
  };
  const auto wide = std::partition(jobs.begin(), jobs.end(), is_narrow);
  JobFeed narrow_feed({jobs.begin(), wide});
  LaneHasher<uint32_t>(narrow_feed).run(kHashLanes);
  JobFeed wide_feed({wide, jobs.end()});
  LaneHasher<uint64_t>(wide_feed).run(kHashLanes);
}

void sha512_each(HashFeed& feed, int slots) { LaneHasher<uint64_t>(feed).run(slots); }

}  // namespace gpusign
