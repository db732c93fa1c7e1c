#include "gpu/math/hash_each.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "gpu/math/lane_hashes.h"

namespace gpusign {
namespace {

// The blocks of one padded message (FIPS 180-4, 5.1).
template <class Word>
class Blocks {
 public:
  void start(const HashJob& job) {
    digest = job.digest.data();
    const size_t size = job.message.size();
    const size_t left_over = size % kBytes;
    whole_ = job.message.first(size - left_over);
    ending_.fill(0);
    std::ranges::copy(job.message.last(left_over), ending_.begin());
    ending_[left_over] = 0x80;
    ending_at_ = 0;
    ending_size_ = left_over + 2 * sizeof(Word) < kBytes ? kBytes : 2 * kBytes;
    store_aligned(&ending_[ending_size_ - 8], swap_bytes(uint64_t{8} * size));
  }

  const uint8_t* next() {
    if (whole_.empty()) return &ending_[std::exchange(ending_at_, ending_at_ + kBytes)];
    // The processor follows too few streams to read ahead for all the lanes.
    for (size_t at = 0; at < kBytes; at += 64) __builtin_prefetch(whole_.data() + 2 * kBytes + at);
    return std::exchange(whole_, whole_.subspan(kBytes)).data();
  }

  [[nodiscard]] bool is_done() const { return ending_at_ == ending_size_; }

  uint8_t* digest;

 private:
  static constexpr size_t kBytes = sizeof(Sha2Block<Word>);

  std::span<const uint8_t> whole_;
  std::array<uint8_t, 2 * kBytes> ending_;
  size_t ending_at_;
  size_t ending_size_;
};

template <class Word>
void hash_in_lanes(std::span<const HashJob> jobs) {
  const auto compress =
      std::get<LaneHashes::Compress<Word>*>(std::tuple(lane_hashes().sha256, lane_hashes().sha512));
  std::array<Blocks<Word>, kHashLanes> lanes;
  alignas(64) Sliced<Word, 8> states{};
  alignas(64) Sliced<Word, 16> blocks{};
  for (int busy = 0; busy > 0 || !jobs.empty();) {
    for (; busy < kHashLanes && !jobs.empty(); ++busy, jobs = jobs.subspan(1)) {
      lanes[busy].start(jobs.front());
      set_lane(states, busy, sha2_initial_state<Word>());
    }
    for (int lane = 0; lane < busy; ++lane) {
      const uint8_t* block = lanes[lane].next();
      GPUSIGN_UNROLL(16)
      for (int i = 0; i < 16; ++i) {
        blocks[i][lane] = swap_bytes(load_aligned<Word>(block + i * sizeof(Word)));
      }
    }
    compress(states, blocks, states, busy);
    for (int lane = busy - 1; lane >= 0; --lane) {
      if (!lanes[lane].is_done()) continue;
      for (int i = 0; i < 8; ++i) {
        store_aligned(lanes[lane].digest + i * sizeof(Word), swap_bytes(states[i][lane]));
      }
      lanes[lane] = lanes[--busy];  // The busy lanes stay at the front.
      set_lane(states, lane, lane_of(states, busy));
    }
  }
}

}  // namespace

void hash_each(std::span<HashJob> jobs) {
  const auto wide = std::ranges::partition(
      jobs, [](const HashJob& job) { return job.digest.size() == Sha256::kDigestBytes; });
  hash_in_lanes<uint32_t>({jobs.begin(), wide.begin()});
  hash_in_lanes<uint64_t>(wide);
}

}  // namespace gpusign
