// XMSS_rootFromSig and XMSS_verify (RFC 8391, Algorithms 13 and 14). idx_sig is in the signature,
// and so public.
#pragma once

#include "gpu/schemes/xmss/chains.h"

namespace gpusign::xmss {

// Checks idx_sig, computes H_msg, and plans the chains of WOTS_pkFromSig.
struct Unpack {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t index) {
    const Task& task = args.wave.tasks[index];
    const uint32_t idx_sig = load_word(task.signature);
    Node hash;
    const bool hashed =
        hash_message(task, load_node(task.signature + kRandomizerAt), idx_sig, hash);
    args.wave.outcomes[index] = {
        hashed && idx_sig >> args.height == 0 ? Result::kUnfinished : Result::kRejected,
        task.signature_size};
    args.scratch(index).idx_sig = idx_sig;
    plan_chains(args, index, hash, false);
  }
};

// Loads one value of sig_ots, and sorts its chain.
struct ReadChains {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t chain) {
    args.node(chain) = load_node(args.in_signature(chain));
    SortChains::run(args, chain);
  }
};

// The pairs that a signature hashes at `level`. Levels count on from the L-tree into the main tree,
// where there is one pair.
GPUSIGN_HD constexpr uint32_t pairs_at(int level) {
  return level < kLTreeLevels ? l_tree_pairs(level) : 1;
}

// RAND_HASH for one level of every signature: of ltree, then of the authentication path. The last
// level leaves the root in a task's first node.
template <class Sha>
struct RandHashLevel {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t group) {
    const uint32_t pairs = pairs_at(args.level);
    const uint32_t first = group * Sha::kWidth;
    const Hashes<Sha> hashes(args.wave.count * pairs - first);
    Nodes<Sha::kWidth> seed_state{};
    Nodes<Sha::kWidth> address{};
    std::array<Nodes<Sha::kWidth>, 2> children{};
    std::array<Node*, Sha::kWidth> parents{};
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      const uint32_t index = first + lane;
      const uint32_t task = index / pairs;
      const uint32_t pair = index % pairs;
      TaskScratch& scratch = args.scratch(task);
      parents[lane] = &scratch.nodes[2 * pair << args.level];
      seed_state.set(lane, args.key(task).seed_state);
      if (args.level < kLTreeLevels) {
        address.set(lane, l_tree_address(scratch.idx_sig, args.level, pair));
        children[0].set(lane, *parents[lane]);
        children[1].set(lane, scratch.nodes[(2 * pair + 1) << args.level]);
      } else {
        const int height = args.level - kLTreeLevels;
        const Node own = *parents[lane];
        const Node sibling =
            load_node(args.wave.tasks[task].signature + kAuthAt + height * kNodeBytes);
        const bool is_left = (scratch.idx_sig >> height) % 2 == 0;
        address.set(lane, hash_tree_address(height, scratch.idx_sig >> (height + 1)));
        children[0].set(lane, is_left ? own : sibling);
        children[1].set(lane, is_left ? sibling : own);
      }
    }
    const auto joined = hashes.rand_hash(seed_state, address, children[0], children[1]);
    for (int lane = 0; lane < hashes.lanes(); ++lane) *parents[lane] = joined.get(lane);
  }
};

// The end of XMSS_verify: compares the computed root with the key's.
struct CheckRoot {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t index) {
    Result& result = args.wave.outcomes[index].result;
    const bool valid = result == Result::kUnfinished &&
                       same_node(args.scratch(index).nodes[0], args.key(index).root);
    result = valid ? Result::kAccepted : Result::kRejected;
  }
};

}  // namespace gpusign::xmss
