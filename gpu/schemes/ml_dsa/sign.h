// ML-DSA signing, in rounds. Each stage of a round is a kernel of its own, over the attempts of all
// open tasks: the hashes give an attempt a thread, and the transforms a team.
//
// A round may try several of a task's masks at once. They are answered in order and the first to
// pass is kept, so the result is the serial loop's. That a task took so many attempts is public.
// `Coins` is StreamCoins, except where a test supplies the randomness of a known answer.
#pragma once

#include "gpu/schemes/ml_dsa/attempt.h"

namespace gpusign::ml_dsa {

// The bound on the signing loop. FIPS 204, Appendix C asks for at least 814, and the mask's 16-bit
// counter has room for these.
inline constexpr uint32_t kMaxAttempts = 1024;
inline constexpr int kMaxRounds = 31;

// A task that has no signature yet, by its index in the wave.
struct OpenTask {
  uint32_t index;
  uint32_t attempts;  // made so far
};

struct TaskList {
  [[nodiscard]] GPUSIGN_HD uint32_t size() const { return *offered < room ? *offered : room; }

  // Appends a task. False if the list is full.
  GPUSIGN_HD bool offer(OpenTask task) const {
    const uint32_t place = fetch_add(*offered, 1U);
    if (place < room) tasks[place] = task;
    return place < room;
  }

  uint32_t* offered;
  OpenTask* tasks;
  uint32_t room;
};

// The `offered` of each round's list, and last of the stragglers'.
using Counters = std::array<uint32_t, kMaxRounds + 1>;

// The arguments of one round's kernels. Attempt a belongs to open task a / each.
template <class S>
struct Round : Wave {
  [[nodiscard]] GPUSIGN_HD bool has_attempt(uint32_t a) const { return a < open.size() * each; }
  [[nodiscard]] GPUSIGN_HD OpenTask task_of(uint32_t a) const { return open.tasks[a / each]; }

  GPUSIGN_HD void draw_mask(OpenTask task, uint32_t a, int column) const {
    attempts[a].draw_mask(seeds[task.index], task.attempts + a % each, column);
  }

  template <class Team>
  GPUSIGN_HD void commit(const Team& team, OpenTask task, uint32_t a, Workspace<S>& work) const {
    attempts[a].commit(team, in_main_memory<SigningKey<S>>(tasks[task.index].key), work);
  }

  GPUSIGN_HD void challenge(OpenTask task, uint32_t a) const {
    attempts[a].challenge(seeds[task.index], tasks[task.index]);
  }

  // Whether one of the task's attempts, from `first` on, has signed it.
  template <class Team>
  GPUSIGN_HD bool respond(const Team& team, OpenTask task, uint32_t first,
                          SignerWorkspace<S>& work) const {
    GPUSIGN_UNROLL(1)
    for (uint32_t a = first; a < first + each; ++a) {
      if (!attempts[a].respond(team, tasks[task.index], work)) continue;
      if (team.lane() == 0) outcomes[task.index].result = Result::kUnfinished;
      return true;
    }
    return false;
  }

  Counters* counters;
  Seeds* seeds;
  Attempt<S>* attempts;
  TaskList open;
  TaskList next;
  TaskList stragglers;  // the tasks for which the next round has no room
  uint32_t each;        // attempts at each open task
  uint32_t teams;       // how many share the stragglers
};

// Computes μ and ρ″ (Algorithm 7, steps 6 and 7), and opens every task for the first round.
template <class P, class Coins>
struct DeriveSeeds : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Round<typename P::Shape>& wave,
                             uint32_t index, NoShared& /*shared*/) {
    if (index == 0) {
      *wave.counters = {};
      *wave.open.offered = wave.count;
    }
    wave.open.tasks[index] = {index, 0};
    wave.outcomes[index] = {Result::kRetry, 0};
    const Task task = wave.tasks[index];
    const auto& key = in_main_memory<SigningKey<typename P::Shape>>(task.key);
    Seeds& seeds = wave.seeds[index];
    seeds.mu = message_representative<P>(key.verifying.tr, task);

    Hash rnd{};
    if (!wave.deterministic)
      rnd = words_of(Coins(wave.secret, wave.first_stream + index).block(0, 0));
    const auto* mu = reinterpret_cast<const uint8_t*>(seeds.mu.data());
    if constexpr (P::kStandard) {  // ρ″ = H(K ‖ rnd ‖ μ)
      const Hash prefix = {key.k[0], key.k[1], key.k[2], key.k[3], rnd[0], rnd[1], rnd[2], rnd[3]};
      seeds.mask = shake256_squeeze<8>(shake256_absorb(prefix, mu, sizeof(Hash)));
    } else {
      seeds.mask =
          wave.deterministic ? shake256_squeeze<8>(shake256_absorb(key.k, mu, sizeof(Hash))) : rnd;
    }
  }
};

// ExpandMask (step 11), with a thread for each column of each attempt.
template <class S>
struct ExpandMasks : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Round<S>& round, uint32_t thread,
                             NoShared& /*shared*/) {
    const uint32_t a = thread / S::kColumns;
    if (round.has_attempt(a)) round.draw_mask(round.task_of(a), a, thread % S::kColumns);
  }
};

template <class S>
struct Commit {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;
  using Shared = Workspace<S>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Round<S>& round, uint32_t a, Shared& work) {
    if (round.has_attempt(a)) round.commit(team, round.task_of(a), a, work);
  }
};

template <class S>
struct HashCommitments : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Round<S>& round, uint32_t a,
                             NoShared& /*shared*/) {
    if (round.has_attempt(a)) round.challenge(round.task_of(a), a);
  }
};

// Steps 17 to 30, with a team for each open task. One that no attempt signs goes to the next round.
template <class S>
struct Respond {
  static constexpr int kLanes = 32;
  static constexpr int kRegisters = 96;
  static constexpr bool kSecret = true;
  using Shared = SignerWorkspace<S>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Round<S>& round, uint32_t place,
                             Shared& work) {
    if (place >= round.open.size()) return;
    OpenTask task = round.open.tasks[place];
    if (round.respond(team, task, place * round.each, work) || team.lane() != 0) return;
    task.attempts += round.each;
    if (!round.next.offer(task)) round.stragglers.offer(task);
  }
};

// The whole loop for what the rounds have left, which on a card is seldom anything. `each` is
// at most a team's size.
template <class S>
struct FinishStragglers {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;
  using Shared = SignerWorkspace<S>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Round<S>& round, uint32_t index,
                             Shared& work) {
    for (uint32_t place = index; place < round.open.size(); place += round.teams) {
      OpenTask task = round.open.tasks[place];
      while (task.attempts < kMaxAttempts && !signs(team, round, task, index * round.each, work)) {
        task.attempts += round.each;
      }
    }
  }

 private:
  template <class Team>
  GPUSIGN_HD static bool signs(const Team& team, const Round<S>& round, OpenTask task,
                               uint32_t first, Shared& work) {
    const auto lane = static_cast<uint32_t>(team.lane());
    team.sync();
    GPUSIGN_UNROLL(1)
    for (uint32_t polynomial = lane; polynomial < round.each * S::kColumns;
         polynomial += Team::kSize) {
      round.draw_mask(task, first + polynomial / S::kColumns, polynomial % S::kColumns);
    }
    team.sync();
    GPUSIGN_UNROLL(1)
    for (uint32_t a = first; a < first + round.each; ++a) round.commit(team, task, a, work);
    team.sync();
    if (lane < round.each) round.challenge(task, first + lane);
    team.sync();
    return round.respond(team, task, first, work);
  }
};

}  // namespace gpusign::ml_dsa
