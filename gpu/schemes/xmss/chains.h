// The WOTS+ chains of a wave. A chain has 0 to 15 steps to go, so lanes that took them as they come
// would idle half the time. They are sorted by that number first, across all signatures. It comes
// from the message's hash, which anyone can compute from the signature.
#pragma once

#include "gpu/schemes/xmss/keys.h"

namespace gpusign::xmss {

using ChainCounts = std::array<uint32_t, kChainSteps + 1>;  // indexed by the steps to go

// One chain's start index i and number of steps s, as chain (Algorithm 2) takes them.
struct ChainPlan {
  uint8_t from;
  uint8_t steps;
  uint8_t rank;  // among its signature's chains with as many steps
};

struct alignas(16) TaskScratch {
  std::array<Node, kWotsLen> nodes;
  std::array<uint32_t, kWotsLen> sorted;  // This task's part of the wave's sorted list of chains.
  ChainCounts earlier;  // For each length, the chains of other tasks that come first.
  std::array<ChainPlan, kWotsLen> plans;
  uint32_t idx_sig;
};

// The arguments of the signing and verifying kernels. Chains are numbered task by task. The scratch
// is the wave's counts, then a TaskScratch for each task.
struct WaveArgs {
  [[nodiscard]] GPUSIGN_HD ChainCounts& counts() const {
    return *static_cast<ChainCounts*>(wave.scratch);
  }
  [[nodiscard]] GPUSIGN_HD TaskScratch& scratch(uint32_t task) const {
    return reinterpret_cast<TaskScratch*>(&counts() + 1)[task];
  }
  [[nodiscard]] GPUSIGN_HD const Key& key(uint32_t task) const {
    return in_main_memory<Key>(wave.tasks[task].key);
  }
  [[nodiscard]] GPUSIGN_HD uint32_t chains() const { return wave.count * kWotsLen; }
  [[nodiscard]] GPUSIGN_HD uint32_t& sorted(uint32_t place) const {
    return scratch(place / kWotsLen).sorted[place % kWotsLen];
  }
  [[nodiscard]] GPUSIGN_HD Node& node(uint32_t chain) const {
    return scratch(chain / kWotsLen).nodes[chain % kWotsLen];
  }
  [[nodiscard]] GPUSIGN_HD uint8_t* in_signature(uint32_t chain) const {
    return wave.tasks[chain / kWotsLen].signature + kSigOtsAt + chain % kWotsLen * kNodeBytes;
  }

  Wave wave;
  int height;
  int level;  // for RandHashLevel
};

// The kernel that runs Step::run(args, index), a thread to each index.
template <class Step>
struct StepKernel : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const WaveArgs& args, uint32_t index,
                             Shared& /*shared*/) {
    Step::run(args, index);
  }
};

struct ClearCounts {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t /*index*/) { args.counts() = {}; }
};

// Converts `hash` to base w with its checksum, and plans each chain. WOTS_sign (Algorithm 5) goes
// from the start to each digit, and WOTS_pkFromSig (Algorithm 6) from there to the end.
GPUSIGN_HD void plan_chains(const WaveArgs& args, uint32_t task, const Node& hash, bool signing) {
  TaskScratch& scratch = args.scratch(task);
  std::array<uint8_t, kChainSteps + 1> own{};
  uint32_t checksum = 0;
  GPUSIGN_UNROLL(1)
  for (int chain = 0; chain < kWotsLen; ++chain) {
    const uint32_t digit = (chain < 64 ? hash[chain / 8] >> (28 - 4 * (chain % 8))
                                       : checksum >> 4 * (kWotsLen - 1 - chain)) %
                           16;
    if (chain < 64) checksum += kChainSteps - digit;
    const auto steps = static_cast<uint8_t>(signing ? digit : kChainSteps - digit);
    scratch.plans[chain] = {static_cast<uint8_t>(signing ? 0 : digit), steps, own[steps]++};
  }
  for (int steps = 0; steps <= kChainSteps; ++steps) {
    scratch.earlier[steps] = fetch_add<uint32_t>(args.counts()[steps], own[steps]);
  }
}

// Puts a chain into the wave's sorted list, longest first.
struct SortChains {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t chain) {
    const TaskScratch& scratch = args.scratch(chain / kWotsLen);
    const ChainPlan plan = scratch.plans[chain % kWotsLen];
    uint32_t place = scratch.earlier[plan.steps] + plan.rank;
    for (int longer = plan.steps + 1; longer <= kChainSteps; ++longer) {
      place += args.counts()[longer];
    }
    args.sorted(place) = chain;
  }
};

// chain (Algorithm 2), in place, for a group of chains from the sorted list.
template <class Sha>
struct RunChains {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t group) {
    const uint32_t first = group * Sha::kWidth;
    const Hashes<Sha> hashes(args.chains() - first);
    Nodes<Sha::kWidth> seed_state{};
    Nodes<Sha::kWidth> address{};
    Nodes<Sha::kWidth> value{};
    std::array<Node*, Sha::kWidth> nodes{};
    std::array<int, Sha::kWidth> steps{};
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      const uint32_t chain = args.sorted(first + lane);
      const TaskScratch& scratch = args.scratch(chain / kWotsLen);
      const ChainPlan plan = scratch.plans[chain % kWotsLen];
      nodes[lane] = &args.node(chain);
      steps[lane] = plan.steps;
      seed_state.set(lane, args.key(chain / kWotsLen).seed_state);
      address.set(lane, ots_address(scratch.idx_sig, chain % kWotsLen, plan.from));
      value.set(lane, *nodes[lane]);
    }
    const int longest = steps[0];
    GPUSIGN_UNROLL(1)
    for (int done = 1; done <= longest; ++done) {
      value = hashes.chain_step(seed_state, address, value);
      address.increment(kHashAddressWord);
      for (int lane = 0; lane < hashes.lanes(); ++lane) {
        if (done == steps[lane]) *nodes[lane] = value.get(lane);
      }
    }
  }
};

}  // namespace gpusign::xmss
