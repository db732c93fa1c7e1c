// Stateful keys. Such a key is a tree of one-time keys, its leaves, and two messages signed with
// one leaf let anyone forge. The engine keeps no count: it signs each item with the leaf that the
// caller gave it, however often it runs the batch, and only the last run leaves a signature.
#pragma once

#include "gpu/api/batch.h"
#include "gpu/base/worker_pool.h"

namespace gpusign {

// A key's Merkle tree, which is public: 32-byte nodes, level by level from the root, left first.
using KeyTree = std::vector<uint8_t>;

struct TreeKey {
  KeyPair pair;
  KeyTree tree;
};

// The size of SK_SEED ‖ SK_PRF ‖ SEED in NIST SP 800-208.
inline constexpr size_t kTreeSeedBytes = 96;

TreeKey generate_tree_key(const Algorithm& algorithm,
                          std::span<const uint8_t, kTreeSeedBytes> seeds, WorkerPool& pool);
TreeKey generate_tree_key(const Algorithm& algorithm, WorkerPool& pool);  // from random seeds

// The tree of a well-formed secret key. It takes as long as making the key.
KeyTree compute_tree(const Algorithm& algorithm, std::span<const uint8_t> secret_key,
                     WorkerPool& pool);

// Whether `tree` has the size and the root of this key's. Its other nodes are not checked.
bool is_tree_of(const Algorithm& algorithm, std::span<const uint8_t> public_key,
                std::span<const uint8_t> tree);

// The size of a leaf as the engine takes it: its index, then its authentication path.
constexpr size_t leaf_bytes(int tree_height) { return 4 + 32 * static_cast<size_t>(tree_height); }

// Assigns leaf `index` of `tree` to `item`, which is then signed with that one-time key.
void give_leaf(Batch& batch, Item& item, std::span<const uint8_t> tree, uint32_t index);

// The same for a throw-away key from generate_key_pair, which has one leaf and no tree.
void give_throwaway_leaf(Batch& batch, Item& item);

// The algorithm of a key whose OID gave `by_oid`. Stateful algorithms share an OID, and a key's
// first bytes choose among them: null if they choose none of ours. For any other it is `by_oid`.
const Algorithm* algorithm_of_key(const Algorithm& by_oid, std::span<const uint8_t> key);

}  // namespace gpusign
