// SLH-DSA signing (FIPS 205, Algorithm 19): what comes before the trees are built, and after.
//
// Verifying a new signature does not catch every fault. A wrong node off the signing path gives a
// wrong root, which the layer above signs honestly, and the whole verifies. But that one-time key
// has then signed a second value, and two signatures through it let anyone forge. So a tree is
// built twice, and the roots compared, wherever another signature may come the same way.
#pragma once

#include "gpu/schemes/slh_dsa/message.h"
#include "gpu/schemes/slh_dsa/trees.h"

namespace gpusign::slh_dsa {

// Hedged signatures go their own ways at random. Two meet in a layer of over 2^40 trees less than
// once in 2^42 pairs. A deterministic one comes the same way whenever its message is signed again.
inline constexpr int kSharedTreeBits = 40;

struct Plan {
  Route route;
  std::array<const uint8_t*, kMaxLayers> trees;  // For each layer: in the key, or in the scratch.
};

struct SignJob : Wave {
  // The heaps of one task: two for each layer but the top, and two for each FORS tree.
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

  Params p;
  const LaneHashes* wide;
  uint32_t* listed;  // How many there are in `layer_trees`.
  Plan* plans;
  Tree* layer_trees;
  Tree* fors_trees;
  uint8_t* nodes;
};

// R, and the route that it gives.
struct ChooseRoute : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const SignJob& job, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = job.p;
    const Task task = job.tasks[index];
    const uint8_t* key = SigningKey::of(task).encoded.data();
    if (index == 0) *job.listed = 0;
    job.outcomes[index] = {Result::kUnfinished, task.signature_size};
    if (task.digested) {
      copy_words(task.signature, task.message, p.n);
    } else {
      const Digest fresh = draw_fresh(StreamCoins(job.secret, job.first_stream + index));
      write_randomizer(p, task, key, job.deterministic ? nullptr : &fresh);
    }
    find_route(p, task, key + p.public_key_at(), job.plans[index].route);
  }
};

// The kernels that take a thread for each tree of each task count its layers first, then FORS.
GPUSIGN_HD constexpr uint32_t trees_in_signature(Params p) { return p.layers + p.fors_trees; }

// Lists the trees that the key does not have.
struct ListTrees : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const SignJob& job, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = job.p;
    const uint32_t task = index / trees_in_signature(p);
    const auto layer = static_cast<int>(index % trees_in_signature(p));
    SigningKey& key = SigningKey::of(job.tasks[task]);
    Plan& plan = job.plans[task];
    if (const int tree = layer - p.layers; tree >= 0) {
      for (int copy = 0; copy < job.fors_copies(); ++copy) {
        job.fors_trees[(copy * job.count + task) * p.fors_trees + tree] = {
            &key,
            job.fors_heap(task, tree, copy),
            plan.route.place(p, 0),
            static_cast<uint32_t>(copy),
            plan.route.fors_leaves[tree],
            copy == 0 ? job.tasks[task].signature + p.fors_at(tree) : nullptr};
      }
      return;
    }
    const Place place = plan.route.place(p, layer);
    const int shelf = SigningKey::shelf_of(p, place);
    const bool kept = shelf == 0 || (shelf > 0 && key.shelves[shelf].full());
    plan.trees[layer] = kept ? key.tree(p, shelf) : job.layer_heap(task, layer, 0);
    for (int copy = 0; !kept && copy < job.layer_copies(layer); ++copy) {
      job.layer_trees[fetch_add(*job.listed, 1U)] = {
          &key, job.layer_heap(task, layer, copy), place, static_cast<uint32_t>(copy), 0, nullptr};
    }
  }
};

// Writes the paths, and rejects a task if the two copies of a tree differ.
struct CopyPaths : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const SignJob& job, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = job.p;
    const uint32_t task = index / trees_in_signature(p);
    const auto layer = static_cast<int>(index % trees_in_signature(p));
    const Plan& plan = job.plans[task];
    uint8_t* signature = job.tasks[task].signature;
    const uint8_t* nodes = nullptr;
    const uint8_t* twin = nullptr;
    if (const int tree = layer - p.layers; tree >= 0) {
      const int top = fors_top_height(p);
      nodes = job.fors_heap(task, tree, 0);
      if (job.fors_copies() == 2) twin = job.fors_heap(task, tree, 1);
      copy_path(p, nodes, top, plan.route.fors_leaves[tree] >> (p.fors_height - top),
                signature + p.fors_at(tree + 1) - p.n * top);
    } else {
      nodes = plan.trees[layer];
      if (job.layer_copies(layer) == 2 && nodes == job.layer_heap(task, layer, 0) &&
          layer < p.layers - 1) {
        twin = job.layer_heap(task, layer, 1);
      }
      copy_path(p, nodes, p.height, plan.route.place(p, layer).key_pair,
                signature + p.path_at(layer));
    }
    if (twin != nullptr && !made_public(same_words(nodes + p.n, twin + p.n, p.n),
                                        "only a fault makes two builds of a tree differ")) {
      job.outcomes[task].result = Result::kRejected;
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

// A team for a few of the wave's one-time signatures, of which each task has one in each layer
// (Algorithm 7).
template <class H>
struct SignRoots {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  using Shared = ChainPool<H::kN, kPooled<H>>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const SignJob& job, uint32_t index, Shared& pool) {
    const Params p = job.p;
    const int first = static_cast<int>(index) * kPooled<H>;
    const int count = smaller(static_cast<int>(job.count) * p.layers - first, kPooled<H>);
    for (int s = team.lane(); s < count; s += Team::kSize) {
      const int task = (first + s) / p.layers;
      const int layer = (first + s) % p.layers;
      alignas(8) std::array<uint8_t, H::kN> fors_key;
      if (layer == 0) join_fors_roots(job, task).store(0, fors_key.data());
      const uint8_t* root = layer == 0 ? fors_key.data() : job.plans[task].trees[layer - 1] + H::kN;
      make_public(root, H::kN, "the verifier recomputes each root that is signed");
      pool.set_digits(s, root);
    }
    pool.sort(team, count);

    const int chains = count * Shared::kChains;
    GPUSIGN_UNROLL(1)
    for (int i = team.lane() * H::kWidth; i < chains; i += Team::kSize * H::kWidth) {
      H hasher({job.wide, chains - i});
      typename H::Node x{};
      typename H::Number chain_index{};
      typename H::Number digit{};
      std::array<uint8_t*, H::kWidth> out{};
      for (int l = 0; l < hasher.lanes(); ++l) {
        const auto chain =
            pool[chains - 1 - i - l];  // A last, part-filled round gets the shortest.
        const int task = (first + chain.signature) / p.layers;
        const int layer = (first + chain.signature) % p.layers;
        const SigningKey& key = SigningKey::of(job.tasks[task]);
        hasher.aim(l, key.seed, job.plans[task].route.place(p, layer));
        x.load(l, key.encoded.data());
        chain_index[l] = chain.index;
        digit[l] = chain.digit;
        out[l] = job.tasks[task].signature + p.chains_at(layer) + H::kN * chain.index;
      }
      x = hasher.f(kChainSecret, chain_index, {}, x);
      walk(hasher, chain_index, {}, digit, x);
      for (int l = 0; l < hasher.lanes(); ++l) x.store(l, out[l]);
    }
  }

 private:
  // In the first lane: the FORS public key, which layer 0 signs.
  GPUSIGN_HD static typename H::Node join_fors_roots(const SignJob& job, int task) {
    H hasher({job.wide, 1});
    hasher.aim(0, SigningKey::of(job.tasks[task]).seed, job.plans[task].route.place(job.p, 0));
    return hasher.t(kForsRoots, job.p.fors_trees, [&](int tree) {
      typename H::Node root{};
      root.load(0, job.fors_heap(task, tree, 0) + H::kN);
      return root;
    });
  }
};

// After the self-check, a thread for each kept layer of each task. Such trees were built twice.
struct KeepTrees : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const SignJob& job, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = job.p;
    const uint32_t task = index / kept_layers(p);
    const int layer = p.layers - 1 - static_cast<int>(index % kept_layers(p));
    if (job.outcomes[task].result != Result::kAccepted) return;
    SigningKey& key = SigningKey::of(job.tasks[task]);
    const Plan& plan = job.plans[task];
    const int shelf = SigningKey::shelf_of(p, plan.route.place(p, layer));
    uint8_t* kept = key.tree(p, shelf);
    if (plan.trees[layer] == kept || !key.shelves[shelf].claim()) return;
    copy_words(kept + p.n, plan.trees[layer] + p.n, heap_bytes(p, p.height) - p.n);
    key.shelves[shelf].publish();
  }
};

}  // namespace gpusign::slh_dsa
