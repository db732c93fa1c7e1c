// slh_sign_internal (FIPS 205, Algorithm 19): the kernels before and after those of trees.h.
//
// Verifying a new signature does not catch every fault. A wrong node off the signing path gives a
// wrong root, which the layer above signs honestly, and the whole verifies. But that WOTS+ key has
// then signed a second value, and two signatures through it let anyone forge. So a tree is built
// twice, and the roots compared, wherever another signature may use the same tree.
#pragma once

#include "gpu/schemes/slh_dsa/message.h"
#include "gpu/schemes/slh_dsa/trees.h"

namespace gpusign::slh_dsa {

// A hedged signature builds a tree twice only in layers of at most 2^kSharedTreeBits trees. Its
// idx_tree is random, so two share a tree of a larger layer less than once in 2^42 pairs. A
// deterministic one uses the same trees whenever its message is signed again.
inline constexpr int kSharedTreeBits = 40;

// One task's indices, and where the nodes of its XMSS trees are.
struct Plan {
  DigestIndices indices;
  std::array<const uint8_t*, kMaxLayers> trees;  // For each layer: in the key, or in the scratch.
};

// The arguments of the signing kernels: the wave, and its scratch.
struct SignArgs : Wave {
  // The size of one task's heaps: two for each layer but the top, and two for each FORS tree.
  GPUSIGN_HD static constexpr size_t layer_bytes(Params p) {
    return size_t{2} * (p.layers - 1) * heap_bytes(p, p.height);
  }
  GPUSIGN_HD static constexpr size_t node_bytes(Params p) {
    return layer_bytes(p) + size_t{2} * p.fors_trees * heap_bytes(p, fors_top_height(p));
  }
  GPUSIGN_HD uint8_t* layer_heap(uint32_t task, int layer, int copy) const {
    return nodes + task * node_bytes(p) + (2 * layer + copy) * heap_bytes(p, p.height);
  }
  GPUSIGN_HD uint8_t* fors_heap(uint32_t task, int tree, int copy) const {
    return nodes + task * node_bytes(p) + layer_bytes(p) +
           (2 * tree + copy) * heap_bytes(p, fors_top_height(p));
  }

  GPUSIGN_HD int fors_copies() const { return deterministic ? 2 : 1; }
  GPUSIGN_HD int layer_copies(int layer) const {
    return deterministic || (p.layers - 1 - layer) * p.height <= kSharedTreeBits ? 2 : 1;
  }

  // The lists of trees to build, for the first copy or the second.
  GPUSIGN_HD Tree* layer_list(int copy) const {
    return layer_trees + copy * count * (p.layers - 1);
  }
  GPUSIGN_HD Tree* fors_list(int copy) const { return fors_trees + copy * count * p.fors_trees; }

  Params p;
  const LaneHashes* wide;
  uint32_t* listed;  // How many there are in each layer_list().
  Plan* plans;
  Tree* layer_trees;
  Tree* fors_trees;
  uint8_t* nodes;
};

// Computes the randomizer R, the message digest and its indices (Algorithm 19, steps 2 to 10).
struct HashMessage : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const SignArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = args.p;
    const Task task = args.tasks[index];
    const uint8_t* key = SigningKey::of(task).encoded.data();
    if (index == 0) args.listed[0] = args.listed[1] = 0;
    args.outcomes[index] = {Result::kUnfinished, task.signature_size};
    if (task.digested) {
      copy_words(task.signature, task.message, p.n);
    } else {
      const Digest addrnd = draw_addrnd(StreamCoins(args.secret, args.first_stream + index));
      write_randomizer(p, task, key, args.deterministic ? nullptr : &addrnd);
    }
    hash_to_indices(p, task, key + p.public_key_at(), args.plans[index].indices);
  }
};

// The number of trees in a signature. A kernel with a thread for each tree counts the XMSS layers
// first, then the FORS trees.
GPUSIGN_HD constexpr uint32_t trees_in_signature(Params p) { return p.layers + p.fors_trees; }

// Lists the trees to build: every FORS tree, and each XMSS tree that the key has not kept.
struct ListTrees : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const SignArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = args.p;
    const uint32_t task = index / trees_in_signature(p);
    const auto layer = static_cast<int>(index % trees_in_signature(p));
    SigningKey& key = SigningKey::of(args.tasks[task]);
    Plan& plan = args.plans[task];
    if (const int tree = layer - p.layers; tree >= 0) {
      for (int copy = 0; copy < args.fors_copies(); ++copy) {
        args.fors_list(copy)[task * p.fors_trees + tree] = {
            &key,
            args.fors_heap(task, tree, copy),
            plan.indices.adrs(p, 0),
            nullptr,
            plan.indices.fors_indices[tree],
            copy == 0 ? args.tasks[task].signature + p.fors_at(tree) : nullptr};
      }
      return;
    }
    const Adrs adrs = plan.indices.adrs(p, layer);
    const int slot = key.slot_of(p, adrs);
    const bool kept = slot == 0 || (slot > 0 && key.state(p, slot).full());
    plan.trees[layer] = kept ? key.tree(p, slot) : args.layer_heap(task, layer, 0);
    for (int copy = 0; !kept && copy < args.layer_copies(layer); ++copy) {
      args.layer_list(copy)[fetch_add(args.listed[copy], 1U)] = {
          &key, args.layer_heap(task, layer, copy), adrs, plan.trees[layer], 0, nullptr};
    }
  }
};

// Writes the authentication paths of fors_sign and xmss_sign (Algorithms 16 and 10), and rejects a
// task if the two copies of a tree differ.
struct CopyAuthPaths : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const SignArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = args.p;
    const uint32_t task = index / trees_in_signature(p);
    const auto layer = static_cast<int>(index % trees_in_signature(p));
    const Plan& plan = args.plans[task];
    uint8_t* signature = args.tasks[task].signature;
    const uint8_t* nodes = nullptr;
    const uint8_t* twin = nullptr;
    if (const int tree = layer - p.layers; tree >= 0) {
      const int top = fors_top_height(p);
      nodes = args.fors_heap(task, tree, 0);
      if (args.fors_copies() == 2) twin = args.fors_heap(task, tree, 1);
      copy_path(p, nodes, top, plan.indices.fors_indices[tree] >> (p.fors_height - top),
                signature + p.fors_at(tree + 1) - p.n * top);
    } else {
      nodes = plan.trees[layer];
      if (args.layer_copies(layer) == 2 && nodes == args.layer_heap(task, layer, 0) &&
          layer < p.layers - 1) {
        twin = args.layer_heap(task, layer, 1);
      }
      copy_path(p, nodes, p.height, plan.indices.adrs(p, layer).key_pair,
                signature + p.auth_at(layer));
    }
    if (twin != nullptr && !made_public(same_words(nodes + p.n, twin + p.n, p.n),
                                        "only a fault makes two builds of a tree differ")) {
      args.outcomes[task].result = Result::kRejected;
    }
  }

 private:
  GPUSIGN_HD static void copy_path(Params p, const uint8_t* nodes, int height, uint32_t leaf,
                                   uint8_t* path) {
    for (uint32_t i = 1U << height | (leaf & ((1U << height) - 1)); i > 1; i /= 2, path += p.n) {
      copy_words(path, nodes + p.n * (i ^ 1), p.n);
    }
  }
};

// wots_sign (Algorithm 7) of the root below, for each layer of each task. A team takes a few of
// these signatures.
template <class H>
struct WotsSign {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  using Shared = ChainPool<H::kN, kPooled<H>>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const SignArgs& args, uint32_t index, Shared& pool) {
    const Params p = args.p;
    const int first = static_cast<int>(index) * kPooled<H>;
    const int count = smaller(static_cast<int>(args.count) * p.layers - first, kPooled<H>);
    for (int s = team.lane(); s < count; s += Team::kSize) {
      const int task = (first + s) / p.layers;
      const int layer = (first + s) % p.layers;
      alignas(8) std::array<uint8_t, H::kN> fors_key;
      if (layer == 0) fors_public_key(args, task).store(0, fors_key.data());
      const uint8_t* root =
          layer == 0 ? fors_key.data() : args.plans[task].trees[layer - 1] + H::kN;
      make_public(root, H::kN, "the verifier recomputes each root that is signed");
      pool.set_digits(s, root);
    }
    pool.sort(team, count);

    const int chains = count * Shared::kWotsLen;
    GPUSIGN_UNROLL(1)
    for (int i = team.lane() * H::kWidth; i < chains; i += Team::kSize * H::kWidth) {
      H hasher({args.wide, chains - i});
      typename H::Node x{};
      typename H::Number chain_index{};
      typename H::Number digit{};
      std::array<uint8_t*, H::kWidth> out{};
      for (int l = 0; l < hasher.lanes(); ++l) {
        const auto chain =
            pool[chains - 1 - i - l];  // A last, part-filled round gets the shortest.
        const int task = (first + chain.signature) / p.layers;
        const int layer = (first + chain.signature) % p.layers;
        const SigningKey& key = SigningKey::of(args.tasks[task]);
        hasher.set_seed_and_adrs(l, key.seed, args.plans[task].indices.adrs(p, layer));
        x.load(l, key.encoded.data());
        chain_index[l] = chain.index;
        digit[l] = chain.digit;
        out[l] = args.tasks[task].signature + p.wots_sig_at(layer) + H::kN * chain.index;
      }
      x = hasher.f(kWotsPrf, chain_index, {}, x);
      wots_chain(hasher, chain_index, {}, digit, x);
      for (int l = 0; l < hasher.lanes(); ++l) x.store(l, out[l]);
    }
  }

 private:
  // PK_FORS, which layer 0 signs (Algorithm 19, step 16). The result is in the first lane.
  GPUSIGN_HD static typename H::Node fors_public_key(const SignArgs& args, int task) {
    H hasher({args.wide, 1});
    hasher.set_seed_and_adrs(0, SigningKey::of(args.tasks[task]).seed,
                             args.plans[task].indices.adrs(args.p, 0));
    return hasher.t(kForsRoots, args.p.fors_trees, [&](int tree) {
      typename H::Node root{};
      root.load(0, args.fors_heap(task, tree, 0) + H::kN);
      return root;
    });
  }
};

// Stores new trees of the top layers in the key, with a thread for each layer of each task. It
// runs after the self-check, and such trees were built twice.
struct KeepTrees : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const SignArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = args.p;
    const uint32_t task = index / p.layers;
    const auto layer = static_cast<int>(index % p.layers);
    if (args.outcomes[task].result != Result::kAccepted) return;
    SigningKey& key = SigningKey::of(args.tasks[task]);
    const Plan& plan = args.plans[task];
    const int slot = key.slot_of(p, plan.indices.adrs(p, layer));
    if (slot < 0) return;
    uint8_t* kept = key.tree(p, slot);
    if (plan.trees[layer] == kept || !key.state(p, slot).claim()) return;
    copy_words(kept + p.n, plan.trees[layer] + p.n, heap_bytes(p, p.height) - p.n);
    key.state(p, slot).publish();
  }
};

}  // namespace gpusign::slh_dsa
