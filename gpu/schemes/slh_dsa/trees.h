// Builds the trees of the hypertree and of FORS (FIPS 205, sections 6 and 8), which is nearly all
// the work of signing. No tree depends on another, so a wave's trees are built together.
#pragma once

#include "gpu/schemes/slh_dsa/chains.h"
#include "gpu/schemes/slh_dsa/signing_key.h"

namespace gpusign::slh_dsa {

// fors_top_height is how many of a FORS tree's levels are stored. Below them a lane works through a
// subtree of up to 256 leaves alone, which takes about as long as one leaf of the hypertree.
inline constexpr int kMaxSubtreeHeight = 8;
GPUSIGN_HD constexpr int fors_top_height(Params p) {
  return p.fors_height - kMaxSubtreeHeight > 3 ? p.fors_height - kMaxSubtreeHeight : 3;
}

// One XMSS or FORS tree to build.
struct Tree {
  const SigningKey* key;
  uint8_t* nodes;  // a heap
  Adrs adrs;
  const uint8_t* first_build;  // For the second build of an XMSS tree: the heap of the first.
  // For FORS: the leaf that the digest selects, and where in SIG_FORS its secret and authentication
  // path go (null for the second build).
  uint32_t selected_leaf;
  uint8_t* sig_fors;
};

// The trees that one launch builds, all XMSS or all FORS: those on a list, or else the top trees of
// some keys. A tree's two builds are never in one launch, where one bad vector instruction could
// spoil both alike.
struct Forest {
  enum Kind : uint8_t { kFors, kXmss, kXmssAgain };

  GPUSIGN_HD uint32_t size() const { return listed != nullptr ? *listed : most; }

  GPUSIGN_HD Tree operator[](uint32_t i) const {
    if (list != nullptr) return list[i];
    auto* key = static_cast<SigningKey*>(keys[i].expanded);
    return {key, key->tree(p, 0), {0, static_cast<uint32_t>(p.layers - 1), 0}, nullptr, 0, nullptr};
  }

  GPUSIGN_HD int stored_height() const { return kind == kFors ? fors_top_height(p) : p.height; }

  // How many nodes of a tree's lowest stored level are computed.
  GPUSIGN_HD uint32_t lanes_in_tree() const {
    return (1U << stored_height()) - (kind == kXmssAgain ? 1 : 0);
  }

  Params p;
  const LaneHashes* wide;
  Kind kind;
  uint32_t most;
  const uint32_t* listed;  // Null if there are `most`.
  const Tree* list;
  const KeyTask* keys;
};

// The leaves of XMSS trees, which are WOTS+ public keys (xmss_node, Algorithm 9), a lane to each.
//
// A second build copies the leaf that signs from the first. The self-check recomputes that
// leaf from the WOTS+ signature, whose chains start afresh, so a fault in it is caught there.
template <class H>
struct WotsPkGen : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Forest& forest, uint32_t index,
                             NoShared& /*shared*/) {
    const uint32_t each = forest.lanes_in_tree();
    const uint32_t first = index * H::kWidth;
    const int left = static_cast<int>(forest.size() * each) - static_cast<int>(first);
    const auto leaf_at = [&](const Adrs& adrs) {
      return H::kN * ((1 << forest.p.height) + adrs.key_pair);
    };
    if (left <= 0) return;
    H hasher({forest.wide, left});
    typename H::Node sk_seed{};
    std::array<uint8_t*, H::kWidth> out{};
    for (int l = 0; l < hasher.lanes(); ++l) {
      Tree tree = forest[(first + l) / each];
      const uint32_t place = (first + l) % each;
      const bool again = forest.kind == Forest::kXmssAgain;
      if (again && place == 0) {
        copy_words(tree.nodes + leaf_at(tree.adrs), tree.first_build + leaf_at(tree.adrs), H::kN);
      }
      tree.adrs.key_pair ^= place + (again ? 1 : 0);
      hasher.set_seed_and_adrs(l, tree.key->seed, tree.adrs);
      sk_seed.load(l, tree.key->encoded.data());
      out[l] = tree.nodes + leaf_at(tree.adrs);
    }
    const auto leaf = wots_pk_gen(hasher, sk_seed);
    for (int l = 0; l < hasher.lanes(); ++l) leaf.store(l, out[l]);
  }
};

// fors_node (Algorithm 15) without recursion, with a lane for each subtree below the stored levels.
// It also writes the secret and the nodes of SIG_FORS that lie in its subtree.
template <class H>
struct BuildForsSubtrees : ThreadKernel {
  using Node = typename H::Node;

  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Forest& forest, uint32_t index,
                             NoShared& /*shared*/) {
    const int top = forest.stored_height();
    const int height = forest.p.fors_height - top;
    const uint32_t first = index * H::kWidth;
    H hasher({forest.wide, static_cast<int>((forest.size() << top) - first)});
    Node sk_seed{};
    Lanes lanes{};
    for (int l = 0; l < hasher.lanes(); ++l) {
      const Tree tree = forest[(first + l) >> top];
      const uint32_t subtree = (first + l) & ((1U << top) - 1);
      hasher.set_seed_and_adrs(l, tree.key->seed, tree.adrs);
      sk_seed.load(l, tree.key->encoded.data());
      lanes.first_leaf[l] = ((tree.selected_leaf >> forest.p.fors_height << top) + subtree)
                            << height;
      lanes.selected_leaf[l] = tree.sig_fors != nullptr ? tree.selected_leaf : ~0U;
      lanes.sig_fors[l] = tree.sig_fors;
      lanes.root[l] = tree.nodes + H::kN * ((1 << top) + subtree);
    }

    std::array<Node, kMaxSubtreeHeight + 1> waiting;  // A left child for each level.
    GPUSIGN_UNROLL(1)
    for (uint32_t i = 0; i < 1U << height; ++i) {
      Node node = hasher.f(kForsPrf, {}, lanes.indices(i, 0), sk_seed);
      lanes.reveal(hasher, node, i, 0, 0, 0);
      node = hasher.f(kForsTree, {}, lanes.indices(i, 0), node);
      for (int level = 0;; ++level) {
        if (level < height) lanes.reveal(hasher, node, i, level, 1, 1 + level);
        if ((i >> level & 1) == 0) {
          waiting[level] = node;
          break;
        }
        node = hasher.h(kForsTree, in_every_lane<H::kWidth>(level + 1), lanes.indices(i, level + 1),
                        waiting[level], node);
      }
    }
    for (int l = 0; l < hasher.lanes(); ++l) waiting[height].store(l, lanes.root[l]);
  }

 private:
  struct Lanes {
    // The tree index of the node at `level` above leaf i of each lane's subtree.
    GPUSIGN_HD typename H::Number indices(uint32_t i, int level) const {
      typename H::Number numbers;
      for (int l = 0; l < H::kWidth; ++l) numbers[l] = (first_leaf[l] + i) >> level;
      return numbers;
    }

    // Writes that node to `slot` of the tree's part of SIG_FORS, if it is the selected leaf's
    // ancestor (`sibling` = 0) or that ancestor's sibling (`sibling` = 1).
    GPUSIGN_HD void reveal(const H& hasher, const Node& node, uint32_t i, int level,
                           uint32_t sibling, int slot) const {
      for (int l = 0; l < hasher.lanes(); ++l) {
        if (((first_leaf[l] + i) ^ selected_leaf[l]) >> level == sibling) {
          node.store(l, sig_fors[l] + H::kN * slot);
        }
      }
    }

    typename H::Number first_leaf;
    typename H::Number selected_leaf;
    std::array<uint8_t*, H::kWidth> sig_fors;
    std::array<uint8_t*, H::kWidth> root;
  };
};

// The nodes above a heap's lowest level (xmss_node and fors_node), with a lane for each tree.
template <class H>
struct BuildUpperLevels : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Forest& forest, uint32_t index,
                             NoShared& /*shared*/) {
    const uint32_t first = index * H::kWidth;
    const int left = static_cast<int>(forest.size()) - static_cast<int>(first);
    if (left <= 0) return;
    H hasher({forest.wide, left});
    std::array<uint8_t*, H::kWidth> nodes{};
    typename H::Number root_index{};
    for (int l = 0; l < hasher.lanes(); ++l) {
      const Tree tree = forest[first + l];
      hasher.set_seed_and_adrs(l, tree.key->seed, tree.adrs);
      nodes[l] = tree.nodes;
      root_index[l] = tree.selected_leaf >> forest.p.fors_height;
    }

    const bool fors = forest.kind == Forest::kFors;
    const int root_height = fors ? forest.p.fors_height : forest.p.height;
    std::array<typename H::Node, 2> children{};
    typename H::Number indices{};
    GPUSIGN_UNROLL(1)
    for (uint32_t i = (1U << forest.stored_height()) - 1; i > 0; --i) {
      const int depth = 31 - leading_zeros(i);
      for (int l = 0; l < hasher.lanes(); ++l) {
        children[0].load(l, nodes[l] + H::kN * 2 * i);
        children[1].load(l, nodes[l] + H::kN * (2 * i + 1));
        indices[l] = (root_index[l] << depth) + i - (1U << depth);
      }
      const auto node =
          hasher.h(fors ? kForsTree : kTree, in_every_lane<H::kWidth>(root_height - depth), indices,
                   children[0], children[1]);
      for (int l = 0; l < hasher.lanes(); ++l) node.store(l, nodes[l] + H::kN * i);
    }
  }
};

}  // namespace gpusign::slh_dsa
