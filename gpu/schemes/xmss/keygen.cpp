// Keys and their trees: what gpu/api/stateful.h declares, since XMSS is the only stateful scheme.
#include "gpu/schemes/xmss/keygen.h"

#include "gpu/api/random_streams.h"
#include "gpu/api/stateful.h"
#include "gpu/base/engine_error.h"
#include "gpu/base/stack_wiping.h"
#include "gpu/math/keccak.h"
#include "gpu/schemes/xmss/tree_hash.h"

namespace gpusign {
namespace xmss {
namespace {

using Bytes = std::span<const uint8_t>;

// The leaves that a worker takes at a time: about 10 ms of work.
constexpr size_t kLeavesInStep = 64;

size_t tree_bytes(int height) { return ((size_t{2} << height) - 1) * kNodeBytes; }

// An encoded secret key with its three seeds, but not yet its root or its checksum.
SecretBytes start_key(int height, Bytes seeds) {
  SecretBytes encoded(kSecretKeyBytes);
  store_word(encoded.data(), identifier_of(height));
  std::ranges::copy(seeds.first(2 * kNodeBytes), &encoded[kSkSeedAt]);
  std::ranges::copy(seeds.last(kNodeBytes), &encoded[kSeedAt]);
  return encoded;
}

void finish_key(SecretBytes& encoded, const Node& root) {
  store_node(&encoded[kRootAt], root);
  store_node(&encoded[kChecksumAt], checksum_of(encoded.data()));
}

// idx_sig ‖ auth for the one real leaf of a throw-away key. It follows from the public SEED, so it
// can be had again from the key alone.
std::vector<uint8_t> throwaway_leaf(int height, Bytes secret_key) {
  std::vector<uint8_t> leaf(leaf_bytes(height));
  Shake256 sponge;
  sponge.absorb(secret_key.subspan(kSeedAt, kNodeBytes));
  sponge.squeeze(leaf);
  store_word(leaf.data(), load_word(leaf.data()) % (uint32_t{1} << height));
  return leaf;
}

}  // namespace

SecretBytes generate_throwaway_key(int height, Bytes seed) {
  SecretBytes seeds(kTreeSeedBytes);
  Shake256 sponge;
  sponge.absorb(seed);
  sponge.squeeze(seeds);
  SecretBytes encoded = start_key(height, seeds);
  Secret<Key> key;
  expand_secret_key(encoded.data(), key.expose());

  const std::vector<uint8_t> leaf = throwaway_leaf(height, encoded);
  uint32_t index = load_word(leaf.data());
  Node node;
  hash_leaves(key.expose(), index, {&node, 1});
  for (int level = 0; level < height; ++level, index /= 2) {
    std::array<Node, 2> children;
    children[index % 2] = node;
    children[1 - index % 2] = load_node(&leaf[kLeafAuthAt + level * kNodeBytes]);
    hash_parents(key.expose(), level, index / 2, children, {&node, 1});
  }
  finish_key(encoded, node);
  return encoded;
}

}  // namespace xmss

using namespace xmss;

KeyTree compute_tree(const Algorithm& algorithm, Bytes secret_key, WorkerPool& pool) {
  const StackWipingScope wiping;
  Secret<Key> key;
  expand_secret_key(secret_key.data(), key.expose());
  std::vector<Node> nodes(2 * size_t{algorithm.leaves()} - 1);
  const auto level = [&](int height) {
    const size_t width = algorithm.leaves() >> height;
    return std::span(nodes).subspan(width - 1, width);
  };
  pool.for_each(algorithm.leaves() / kLeavesInStep, [&](size_t step) {
    const StackWipingScope wiping_step;
    const auto first = static_cast<uint32_t>(step * kLeavesInStep);
    hash_leaves(key.expose(), first, level(0).subspan(first, kLeavesInStep));
  });
  for (int height = 0; height < algorithm.tree_height; ++height) {
    hash_parents(key.expose(), height, 0, level(height), level(height + 1));
  }
  KeyTree tree(tree_bytes(algorithm.tree_height));
  for (size_t i = 0; i < nodes.size(); ++i) store_node(&tree[i * kNodeBytes], nodes[i]);
  return tree;
}

TreeKey generate_tree_key(const Algorithm& algorithm,
                          std::span<const uint8_t, kTreeSeedBytes> seeds, WorkerPool& pool) {
  SecretBytes secret_key = start_key(algorithm.tree_height, seeds);
  KeyTree tree = compute_tree(algorithm, secret_key, pool);
  finish_key(secret_key, load_node(tree.data()));
  auto public_key = derive_public_key(algorithm, secret_key);
  if (!public_key) throw EngineError("a new key failed its self-check");
  return {{std::move(*public_key), std::move(secret_key)}, std::move(tree)};
}

TreeKey generate_tree_key(const Algorithm& algorithm, WorkerPool& pool) {
  Secret<std::array<uint8_t, kTreeSeedBytes>> seeds;
  system_random(seeds.expose());
  return generate_tree_key(algorithm, seeds.expose(), pool);
}

bool is_tree_of(const Algorithm& algorithm, Bytes public_key, Bytes tree) {
  return tree.size() == tree_bytes(algorithm.tree_height) &&
         std::ranges::equal(tree.first(kNodeBytes), public_key.subspan(kRootAt, kNodeBytes));
}

void give_leaf(Batch& batch, Item& item, Bytes tree, uint32_t index) {
  const Algorithm& algorithm = *batch.keys[item.key].algorithm;
  if (index >= algorithm.leaves() || tree.size() != tree_bytes(algorithm.tree_height)) {
    throw EngineError("a leaf was asked for that the tree does not have");
  }
  item.has_leaf = true;
  item.context = Batch::append(batch.input, leaf_bytes(algorithm.tree_height));
  uint8_t* out = batch.input_at(item.context).data();
  store_word(out, index);
  out += kLeafAuthAt;
  // Counted from 1, a node's parent has half its number.
  for (size_t node = algorithm.leaves() + index; node > 1; node /= 2) {
    out = std::copy_n(&tree[((node ^ 1) - 1) * kNodeBytes], kNodeBytes, out);
  }
}

void give_throwaway_leaf(Batch& batch, Item& item) {
  const BatchKey& key = batch.keys[item.key];
  item.has_leaf = true;
  item.context = batch.add(throwaway_leaf(key.algorithm->tree_height, batch.input_at(key.encoded)));
}

const Algorithm* algorithm_of_key(const Algorithm& by_oid, Bytes key) {
  if (!by_oid.stateful()) return &by_oid;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.stateful() && key.size() >= kRootAt &&
        load_word(key.data()) == identifier_of(algorithm.tree_height)) {
      return &algorithm;
    }
  }
  return nullptr;
}

}  // namespace gpusign
