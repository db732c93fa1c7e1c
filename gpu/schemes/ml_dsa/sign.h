// ML-DSA signing: seeds for each task, then a queue of tasks that teams work through.
// `Coins` is StreamCoins, except where a test supplies the randomness of a known answer.
#pragma once

#include "gpu/schemes/ml_dsa/attempt.h"

namespace gpusign::ml_dsa {

// FIPS 204, Appendix C asks for at least 814. The mask's 16-bit counter has room for these.
inline constexpr uint32_t kMaxAttempts = 1024;

// The scratch starts with this. Seeds for each task follow, and then an Attempt for each lane.
struct alignas(128) TaskQueue {
  uint32_t next;
};

GPUSIGN_HD Seeds* seeds_of(const Wave& wave) {
  static_assert(sizeof(Seeds) % alignof(TaskQueue) == 0);
  return reinterpret_cast<Seeds*>(static_cast<TaskQueue*>(wave.scratch) + 1);
}

template <class P, class Coins>
struct DeriveSeeds : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    if (index == 0) static_cast<TaskQueue*>(wave.scratch)->next = 0;
    wave.outcomes[index] = {Result::kRetry, 0};
    const Task task = wave.tasks[index];
    const auto& key = in_main_memory<SigningKey<typename P::Shape>>(task.key);
    Seeds& seeds = seeds_of(wave)[index];
    seeds.mu = message_representative<P>(key.verifying.tr, task);

    Hash fresh{};
    if (!wave.deterministic)
      fresh = words_of(Coins(wave.secret, wave.first_stream + index).block(0, 0));
    const auto* mu = reinterpret_cast<const uint8_t*>(seeds.mu.data());
    if constexpr (P::kStandard) {  // ρ″ = H(K ‖ rnd ‖ μ)
      const Hash prefix = {key.k[0], key.k[1], key.k[2], key.k[3],
                           fresh[0], fresh[1], fresh[2], fresh[3]};
      seeds.mask = shake256_squeeze<8>(shake256_absorb(prefix, mu, sizeof(Hash)));
    } else {
      seeds.mask = wave.deterministic
                       ? shake256_squeeze<8>(shake256_absorb(key.k, mu, sizeof(Hash)))
                       : fresh;
    }
  }
};

// A wave, and how many teams share it.
struct SharedWave : Wave {
  uint32_t teams;
};

// A team works in rounds, with one attempt for each lane. The hashing stages give each lane a
// sponge of its own; the transforms take the attempts in turn, with all lanes on each.
//
// A task that is signed makes room for the next in the queue. Once the queue is empty, spare lanes
// try the open tasks' next few masks at once. They are answered in order and the first to pass is
// kept, so the result is the serial loop's.
template <class S>
struct SignTasks {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;

  struct OpenTask {
    uint32_t index;
    uint32_t attempts;  // made so far
  };
  struct Shared : SignerBench<S> {
    std::array<OpenTask, kLanes> open;
  };

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const SharedWave& wave, uint32_t index,
                             Shared& shared) {
    Attempt<S>* attempts =
        reinterpret_cast<Attempt<S>*>(seeds_of(wave) + wave.count) + index * Team::kSize;
    // A small wave is spread thinly, and finishes sooner by speculating from the start.
    const int share =
        smaller(static_cast<int>((wave.count - 1) / wave.teams + 1), int{Team::kSize});
    for (int open = 0;;) {
      open = take_tasks(team, wave, shared, open, share);
      if (open == 0) return;
      const int count = smaller(open * kMostAtOnce, int{Team::kSize});
      const uint32_t done = run_round(team, wave, shared, open, attempts, count);
      open = close_tasks(team, shared, open, count, done);
    }
  }

 private:
  // Attempts at one task in a round. All eight fail less than once in five.
  static constexpr int kMostAtOnce = 8;

  template <class Team>
  GPUSIGN_HD static int take_tasks(const Team& team, const Wave& wave, Shared& shared, int open,
                                   int share) {
    uint32_t first = 0;
    if (team.lane() == 0)
      first = fetch_add(static_cast<TaskQueue*>(wave.scratch)->next,
                        static_cast<uint32_t>(share - open));
    const uint32_t task = team.shuffle(first, 0) + team.lane();
    const bool takes = team.lane() < share - open && task < wave.count;
    if (takes) shared.open[open + team.lane()] = {task, 0};
    team.sync();
    return open + count_ones(team.ballot(takes));
  }

  // Attempt a belongs to open task a % open. Returns a bit for each open task that is now signed.
  template <class Team>
  GPUSIGN_HD static uint32_t run_round(const Team& team, const Wave& wave, Shared& shared, int open,
                                       Attempt<S>* attempts, int count) {
    GPUSIGN_UNROLL(1)
    for (int job = team.lane(); job < count * S::kColumns; job += Team::kSize) {
      const int a = job / S::kColumns;
      const OpenTask task = shared.open[a % open];
      attempts[a].draw_mask(seeds_of(wave)[task.index], task.attempts + a / open,
                            job % S::kColumns);
    }
    team.sync();
    GPUSIGN_UNROLL(1)
    for (int a = 0; a < count; ++a) {
      const Task& task = wave.tasks[shared.open[a % open].index];
      attempts[a].commit(team, in_main_memory<SigningKey<S>>(task.key), shared);
    }
    team.sync();
    if (team.lane() < count) {
      const uint32_t task = shared.open[team.lane() % open].index;
      attempts[team.lane()].challenge(seeds_of(wave)[task], wave.tasks[task]);
    }
    team.sync();
    uint32_t done = 0;
    GPUSIGN_UNROLL(1)
    for (int a = 0; a < count; ++a) {
      const int place = a % open;
      const uint32_t task = shared.open[place].index;
      if ((done >> place & 1) != 0 || !attempts[a].respond(team, wave.tasks[task], shared))
        continue;
      done |= 1U << place;
      if (team.lane() == 0) wave.outcomes[task].result = Result::kUnfinished;
    }
    return done;
  }

  // Moves the tasks that stay open to the front, and returns their number.
  template <class Team>
  GPUSIGN_HD static int close_tasks(const Team& team, Shared& shared, int open, int count,
                                    uint32_t done) {
    const int place = team.lane();
    OpenTask task = shared.open[place < open ? place : 0];
    task.attempts += (count - place + open - 1) / open;
    const bool stays = place < open && (done >> place & 1) == 0 && task.attempts < kMaxAttempts;
    const uint32_t staying = team.ballot(stays);
    team.sync();
    if (stays) shared.open[count_ones(staying & ((1U << place) - 1))] = task;
    return count_ones(staying);
  }
};

}  // namespace gpusign::ml_dsa
