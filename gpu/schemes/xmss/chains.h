// The WOTS+ chains of a wave. A chain has 0 to 15 steps to go, so lanes that took them as they come
// would idle half the time. They are sorted by that number first, across all signatures. It comes
// from the message's hash, which anyone can compute from the signature.
#pragma once

#include "gpu/schemes/xmss/keys.h"

namespace gpusign::xmss {

using ChainCounts = std::array<uint32_t, kChainSteps + 1>;  // by steps to go

struct ChainPlan {
  uint8_t from;
  uint8_t steps;
  uint8_t rank;  // among its signature's chains with as many steps
};

struct alignas(16) TaskScratch {
  std::array<Node, kChains> nodes;
  std::array<uint32_t, kChains> sorted;  // This task's share of the wave's list of chains.
  ChainCounts earlier;                   // How many chains of other tasks come before its own.
  std::array<ChainPlan, kChains> plans;
  uint32_t leaf;
};

// Chains are numbered task by task. The scratch is the wave's counts, then the tasks'.
struct Job {
  [[nodiscard]] GPUSIGN_HD ChainCounts& counts() const {
    return *static_cast<ChainCounts*>(wave.scratch);
  }
  [[nodiscard]] GPUSIGN_HD TaskScratch& scratch(uint32_t task) const {
    return reinterpret_cast<TaskScratch*>(&counts() + 1)[task];
  }
  [[nodiscard]] GPUSIGN_HD const Key& key(uint32_t task) const {
    return in_main_memory<Key>(wave.tasks[task].key);
  }
  [[nodiscard]] GPUSIGN_HD uint32_t chains() const { return wave.count * kChains; }
  [[nodiscard]] GPUSIGN_HD uint32_t& sorted(uint32_t place) const {
    return scratch(place / kChains).sorted[place % kChains];
  }
  [[nodiscard]] GPUSIGN_HD Node& node(uint32_t chain) const {
    return scratch(chain / kChains).nodes[chain % kChains];
  }
  [[nodiscard]] GPUSIGN_HD uint8_t* in_signature(uint32_t chain) const {
    return wave.tasks[chain / kChains].signature + kChainsAt + chain % kChains * kNodeBytes;
  }

  Wave wave;
  int height;
  int level;  // for JoinNodes
};

// Makes a kernel of a function of a Job and an index.
template <class Step>
struct JobKernel : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Job& job, uint32_t index,
                             Shared& /*shared*/) {
    Step::run(job, index);
  }
};

struct ClearCounts {
  GPUSIGN_HD static void run(const Job& job, uint32_t /*index*/) { job.counts() = {}; }
};

// Algorithms 5 and 6: a signer goes from the start to each digit, and a verifier on to the end.
GPUSIGN_HD void plan_chains(const Job& job, uint32_t task, const Node& hash, bool signing) {
  TaskScratch& scratch = job.scratch(task);
  std::array<uint8_t, kChainSteps + 1> own{};
  uint32_t checksum = 0;
  GPUSIGN_UNROLL(1)
  for (int chain = 0; chain < kChains; ++chain) {
    const uint32_t digit = (chain < 64 ? hash[chain / 8] >> (28 - 4 * (chain % 8))
                                       : checksum >> 4 * (kChains - 1 - chain)) %
                           16;
    if (chain < 64) checksum += kChainSteps - digit;
    const auto steps = static_cast<uint8_t>(signing ? digit : kChainSteps - digit);
    scratch.plans[chain] = {static_cast<uint8_t>(signing ? 0 : digit), steps, own[steps]++};
  }
  for (int steps = 0; steps <= kChainSteps; ++steps) {
    scratch.earlier[steps] = fetch_add<uint32_t>(job.counts()[steps], own[steps]);
  }
}

// Longest first.
struct SortChains {
  GPUSIGN_HD static void run(const Job& job, uint32_t chain) {
    const TaskScratch& scratch = job.scratch(chain / kChains);
    const ChainPlan plan = scratch.plans[chain % kChains];
    uint32_t place = scratch.earlier[plan.steps] + plan.rank;
    for (int longer = plan.steps + 1; longer <= kChainSteps; ++longer) {
      place += job.counts()[longer];
    }
    job.sorted(place) = chain;
  }
};

// Algorithm 2, in place.
template <class Sha>
struct WalkChains {
  GPUSIGN_HD static void run(const Job& job, uint32_t group) {
    const uint32_t first = group * Sha::kWidth;
    const Hashes<Sha> hashes(job.chains() - first);
    Nodes<Sha::kWidth> seeded{};
    Nodes<Sha::kWidth> address{};
    Nodes<Sha::kWidth> value{};
    std::array<Node*, Sha::kWidth> nodes{};
    std::array<int, Sha::kWidth> steps{};
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      const uint32_t chain = job.sorted(first + lane);
      const TaskScratch& scratch = job.scratch(chain / kChains);
      const ChainPlan plan = scratch.plans[chain % kChains];
      nodes[lane] = &job.node(chain);
      steps[lane] = plan.steps;
      seeded.set(lane, job.key(chain / kChains).seeded);
      address.set(lane, chain_address(scratch.leaf, chain % kChains, plan.from));
      value.set(lane, *nodes[lane]);
    }
    const int longest = steps[0];
    GPUSIGN_UNROLL(1)
    for (int done = 1; done <= longest; ++done) {
      value = hashes.step(seeded, address, value);
      address.increment(kStepWord);
      for (int lane = 0; lane < hashes.lanes(); ++lane) {
        if (done == steps[lane]) *nodes[lane] = value.get(lane);
      }
    }
  }
};

}  // namespace gpusign::xmss
