// The two steps of treeHash (RFC 8391, Algorithm 9), for the host. Each does any number of nodes.
#pragma once

#include <span>

#include "gpu/schemes/xmss/cpu_lanes.h"
#include "gpu/schemes/xmss/keys.h"

namespace gpusign::xmss {

// WOTS_genPK and ltree (Algorithms 4 and 8) for the leaves from `first` on, one to a lane.
[[gnu::noinline]] inline void hash_leaves(const Key& key, uint32_t first, std::span<Node> leaves) {
  using Value = Hashes<CpuLanes>::Value;
  Value secret = Value::all(key.sk_seed_state);
  const Value seed = Value::all(key.seed);
  const Value seed_state = Value::all(key.seed_state);
  for (uint32_t done = 0; done < leaves.size(); done += CpuLanes::kWidth) {
    const Hashes<CpuLanes> hashes(leaves.size() - done);
    std::array<Value, kWotsLen> nodes;
    Value address{};
    for (int chain = 0; chain < kWotsLen; ++chain) {
      for (int lane = 0; lane < hashes.lanes(); ++lane) {
        address.set(lane, ots_address(first + done + lane, chain, 0));
      }
      nodes[chain] = hashes.prf_keygen(secret, seed, address);
      for (int step = 0; step < kChainSteps; ++step) {
        nodes[chain] = hashes.chain_step(seed_state, address, nodes[chain]);
        address.increment(kHashAddressWord);
      }
    }
    for (int level = 0; level < kLTreeLevels; ++level) {
      for (int pair = 0; pair < l_tree_pairs(level); ++pair) {
        for (int lane = 0; lane < hashes.lanes(); ++lane) {
          address.set(lane, l_tree_address(first + done + lane, level, pair));
        }
        Value& left = nodes[2 * pair << level];
        left = hashes.rand_hash(seed_state, address, left, nodes[(2 * pair + 1) << level]);
      }
    }
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      leaves[done + lane] = nodes[0].get(lane);
    }
  }
  explicit_bzero(&secret, sizeof secret);
}

// RAND_HASH (Algorithm 7) of `children`, which are at `height`, into the parents from `first` on.
inline void hash_parents(const Key& key, int height, uint32_t first, std::span<const Node> children,
                         std::span<Node> parents) {
  using Value = Hashes<CpuLanes>::Value;
  for (uint32_t done = 0; done < parents.size(); done += CpuLanes::kWidth) {
    const Hashes<CpuLanes> hashes(parents.size() - done);
    Value address{};
    Value left{};
    Value right{};
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      address.set(lane, hash_tree_address(height, first + done + lane));
      left.set(lane, children[2 * (done + lane)]);
      right.set(lane, children[2 * (done + lane) + 1]);
    }
    const Value joined = hashes.rand_hash(Value::all(key.seed_state), address, left, right);
    for (int lane = 0; lane < hashes.lanes(); ++lane) parents[done + lane] = joined.get(lane);
  }
}

}  // namespace gpusign::xmss
