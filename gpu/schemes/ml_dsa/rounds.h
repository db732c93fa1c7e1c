// Plans and launches the rounds of ML-DSA signing. The host never learns how many tasks are still
// open, since it would have to wait for that: it makes room for as many as are likely to be.
#pragma once

#include <algorithm>
#include <cmath>

#include "gpu/kernel/carver.h"
#include "gpu/schemes/ml_dsa/sign.h"

namespace gpusign::ml_dsa {

template <class S, class Launcher>
class Rounds {
  // Whether rounds are used. Without warps there is nothing to fill, so every task is a straggler.
  static constexpr bool kWide = Launcher::kWarpSize > 1;
  // The fewest attempts in a round. A small wave ends sooner if it tries this many masks at once.
  static constexpr uint32_t kFewestAttempts = kWide ? 8 * Launcher::kFewestWarps : 1;

 public:
  static constexpr size_t kTaskBytes =
      sizeof(Seeds) + 3 * sizeof(OpenTask) + (kWide ? sizeof(Attempt<S>) : 0);
  static constexpr size_t kWaveBytes = sizeof(Counters) + kFewestAttempts * sizeof(Attempt<S>);

  Rounds(Queue queue, const Wave& wave)
      : queue_(queue), capacity_(kFewestAttempts + (kWide ? wave.count : 0)), likely_(wave.count) {
    Carver scratch(wave.scratch);
    static_cast<Wave&>(round_) = wave;
    round_.attempts = scratch.take<Attempt<S>>(capacity_);
    round_.counters = scratch.take<Counters>(1);
    round_.seeds = scratch.take<Seeds>(wave.count);
    for (OpenTask*& list : lists_) list = scratch.take<OpenTask>(wave.count);
    round_.stragglers = {counter(kMaxRounds), scratch.take<OpenTask>(wave.count), wave.count};
    round_.open = kWide ? list_for(0) : round_.stragglers;
  }

  template <class Seeding>
  void run() {
    launch<Seeding>(round_.count);
    for (int number = 0; kWide && round_.open.room > 0; ++number) {
      round_.each = each_for(number, round_.open.room);
      likely_ *= std::pow(rejection_chance(), round_.each);
      round_.next = list_for(number + 1);
      const uint32_t attempts = round_.open.room * round_.each;
      launch<ExpandMasks<S>>(attempts * S::kColumns);
      launch<Commit<S>>(attempts);
      launch<HashCommitments<S>>(attempts);
      launch<Respond<S>>(round_.open.room);
      round_.open = round_.next;
    }
    round_.open = round_.stragglers;
    round_.each = kWide ? 4 : 1;
    round_.teams = std::min({round_.count, capacity_ / round_.each, kFewestAttempts});
    launch<FinishStragglers<S>>(round_.teams);
  }

 private:
  // The attempts at each task, by round. Masks past the one that passes add a sixth to the work,
  // but they save rounds, each of which costs four launches and their latency.
  static constexpr std::array<uint32_t, 8> kEach = {1, 1, 2, 2, 3, 4, 8, 32};
  // Fewer tasks than this, on average, are not worth a round.
  static constexpr double kNegligible = 0.03;

  // The chance that an attempt is rejected: Dilithium's estimate for the checks on z and r0, with a
  // margin for the hint's.
  static double rejection_chance() {
    const double spread = 1.0 * S::kColumns / S::kGamma1 + 1.0 * S::kRows / S::kGamma2;
    return 1 - 0.97 * std::exp(-kDegree * S::kBeta * spread);
  }

  [[nodiscard]] uint32_t each_for(size_t number, uint32_t tasks) const {
    const uint32_t usual = kEach[std::min(number, kEach.size() - 1)];
    return std::min({std::max(usual, kFewestAttempts / tasks), kEach.back(), capacity_ / tasks});
  }

  [[nodiscard]] uint32_t* counter(int number) const {
    return reinterpret_cast<uint32_t*>(round_.counters) + number;
  }

  // The list of open tasks for a round, with room for four standard deviations more than is likely.
  [[nodiscard]] TaskList list_for(int number) const {
    const bool worthwhile = likely_ > kNegligible && number < kMaxRounds - 1;
    const auto room = static_cast<uint32_t>(likely_ + 4 * std::sqrt(likely_)) + 1;
    return {counter(number), lists_[number % 2], worthwhile ? std::min(room, round_.count) : 0};
  }

  template <class Kernel>
  void launch(uint32_t count) const {
    Launcher::template launch<Kernel>(queue_, round_, count);
  }

  Queue queue_;
  uint32_t capacity_;  // in attempts
  double likely_;      // the expected number of open tasks
  std::array<OpenTask*, 2> lists_{};
  Round<S> round_{};
};

}  // namespace gpusign::ml_dsa
