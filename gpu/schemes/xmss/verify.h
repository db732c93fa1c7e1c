// Algorithms 13 and 14. The index is in the signature, and so public.
#pragma once

#include "gpu/schemes/xmss/chains.h"

namespace gpusign::xmss {

struct Unpack {
  GPUSIGN_HD static void run(const Job& job, uint32_t index) {
    const Task& task = job.wave.tasks[index];
    const uint32_t leaf = load_word(task.signature);
    Node hash;
    const bool hashed = hash_message(task, load_node(task.signature + kRandomizerAt), leaf, hash);
    job.wave.outcomes[index] = {
        hashed && leaf >> job.height == 0 ? Result::kUnfinished : Result::kRejected,
        task.signature_size};
    job.scratch(index).leaf = leaf;
    plan_chains(job, index, hash, false);
  }
};

struct ReadChains {
  GPUSIGN_HD static void run(const Job& job, uint32_t chain) {
    job.node(chain) = load_node(job.in_signature(chain));
    SortChains::run(job, chain);
  }
};

// Levels count on from the L-tree into the main tree, where a signature has one pair.
GPUSIGN_HD constexpr uint32_t pairs_at(int level) {
  return level < kLTreeLevels ? l_tree_pairs(level) : 1;
}

// One level of every signature. The last leaves the root in a task's first node.
template <class Sha>
struct JoinNodes {
  GPUSIGN_HD static void run(const Job& job, uint32_t group) {
    const uint32_t pairs = pairs_at(job.level);
    const uint32_t first = group * Sha::kWidth;
    const Hashes<Sha> hashes(job.wave.count * pairs - first);
    Nodes<Sha::kWidth> seeded{};
    Nodes<Sha::kWidth> address{};
    std::array<Nodes<Sha::kWidth>, 2> children{};
    std::array<Node*, Sha::kWidth> parents{};
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      const uint32_t piece = first + lane;
      const uint32_t task = piece / pairs;
      const uint32_t pair = piece % pairs;
      TaskScratch& scratch = job.scratch(task);
      parents[lane] = &scratch.nodes[2 * pair << job.level];
      seeded.set(lane, job.key(task).seeded);
      if (job.level < kLTreeLevels) {
        address.set(lane, l_tree_address(scratch.leaf, job.level, pair));
        children[0].set(lane, *parents[lane]);
        children[1].set(lane, scratch.nodes[(2 * pair + 1) << job.level]);
      } else {
        const int height = job.level - kLTreeLevels;
        const Node own = *parents[lane];
        const Node sibling =
            load_node(job.wave.tasks[task].signature + kPathAt + height * kNodeBytes);
        const bool is_left = (scratch.leaf >> height) % 2 == 0;
        address.set(lane, tree_address(height, scratch.leaf >> (height + 1)));
        children[0].set(lane, is_left ? own : sibling);
        children[1].set(lane, is_left ? sibling : own);
      }
    }
    const auto joined = hashes.join(seeded, address, children[0], children[1]);
    for (int lane = 0; lane < hashes.lanes(); ++lane) *parents[lane] = joined.get(lane);
  }
};

struct CheckRoot {
  GPUSIGN_HD static void run(const Job& job, uint32_t index) {
    Result& result = job.wave.outcomes[index].result;
    const bool valid = result == Result::kUnfinished &&
                       same_node(job.scratch(index).nodes[0], job.key(index).root);
    result = valid ? Result::kAccepted : Result::kRejected;
  }
};

}  // namespace gpusign::xmss
