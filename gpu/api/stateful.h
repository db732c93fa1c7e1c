// Stateful keys. Such a key is a tree of one-time keys, its leaves, and two messages signed with
// one leaf let anyone forge. The engine keeps no count: it signs each item with the leaf that the
// caller gave it, however often it runs the batch, and only the last run leaves a signature.
#pragma once

#include "gpu/api/batch.h"
#include "gpu/base/worker_pool.h"

namespace gpusign {

// Every node, 32 bytes each: the root first, then each level from left to right. It is public.
using KeyTree = std::vector<uint8_t>;

struct TreeKey {
  KeyPair pair;
  KeyTree tree;
};

// SK_SEED ‖ SK_PRF ‖ SEED of NIST SP 800-208.
inline constexpr size_t kTreeSeedBytes = 96;

TreeKey generate_tree_key(const Algorithm& algorithm,
                          std::span<const uint8_t, kTreeSeedBytes> seeds, WorkerPool& pool);
TreeKey generate_tree_key(const Algorithm& algorithm, WorkerPool& pool);  // from the system

// As slow as making the key. `secret_key` is well formed.
KeyTree compute_tree(const Algorithm& algorithm, std::span<const uint8_t> secret_key,
                     WorkerPool& pool);

// Looks only at the size and the root.
bool is_tree_of(const Algorithm& algorithm, std::span<const uint8_t> public_key,
                std::span<const uint8_t> tree);

// What the engine needs of a leaf: its index, and the siblings on its way to the root.
constexpr size_t leaf_bytes(int tree_height) { return 4 + 32 * static_cast<size_t>(tree_height); }

// Has `item` signed with leaf `index` of `tree`.
void give_leaf(Batch& batch, Item& item, std::span<const uint8_t> tree, uint32_t index);

// For a key from generate_key_pair, which has one leaf and no tree.
void give_throwaway_leaf(Batch& batch, Item& item);

// Stateful algorithms share an OID, and a key's first bytes choose among them. Null if they choose
// none of ours. Any other algorithm is returned as it is.
const Algorithm* algorithm_of_key(const Algorithm& by_oid, std::span<const uint8_t> key);

}  // namespace gpusign
