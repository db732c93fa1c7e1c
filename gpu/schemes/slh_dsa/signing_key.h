// A secret key as the kernels keep it, with room for the trees of its top layers.
//
// Expansion builds the top tree alone, which checks the key and which every signature needs. Each
// other tree is kept by the first signature that builds it. So no tree is built for nothing, and a
// key that signs once costs no more than that signature.
#pragma once

#include <atomic>

#include "gpu/kernel/kernel.h"
#include "gpu/schemes/slh_dsa/lanes.h"

namespace gpusign::slh_dsa {

// The size of a tree in heap order: the root is node 1, and node i has the children 2i and 2i + 1.
// Node 0's place is free.
GPUSIGN_HD constexpr int heap_bytes(Params p, int height) { return 2 * p.n << height; }

// How many trees the top `layers` layers have.
GPUSIGN_HD constexpr int trees_in_top(Params p, int layers) {
  return ((1 << layers * p.height) - 1) / ((1 << p.height) - 1);
}

// How many top layers fit in `bytes`.
constexpr int layers_within(Params p, size_t bytes) {
  int layers = 1;
  while (size_t{1} * trees_in_top(p, layers + 1) * heap_bytes(p, p.height) <= bytes) ++layers;
  return layers;
}

// How many top layers a key keeps. With SHA2-128f they are 4, or 7 of a busy key, and each saves a
// sixteenth of a signature's hashes.
constexpr int kept_layers(Params p, bool busy = false) {
  return layers_within(p, busy ? 80'000'000 : 300'000);
}

// The state of one kept tree: empty, being filled, or full. It is atomic, since waves on other
// streams or threads read and fill a key's slots at the same time.
class TreeSlot {
 public:
  GPUSIGN_HD void reset(bool full) { state_ = full ? kFull : kEmpty; }

#ifdef __CUDA_ARCH__
  __device__ bool full() { return atomicOr(&state_, 0) == kFull; }  // Later kernels read the tree.
  __device__ bool claim() { return atomicCAS(&state_, kEmpty, kFilling) == kEmpty; }
  __device__ void publish() {
    __threadfence();
    atomicExch(&state_, kFull);
  }
#else
  GPUSIGN_HD bool full() { return std::atomic_ref(state_).load() == kFull; }
  GPUSIGN_HD bool claim() {
    uint32_t expected = kEmpty;
    return std::atomic_ref(state_).compare_exchange_strong(expected, kFilling);
  }
  GPUSIGN_HD void publish() { std::atomic_ref(state_).store(kFull); }
#endif

 private:
  static constexpr uint32_t kEmpty = 0, kFilling = 1, kFull = 2;
  uint32_t state_;
};

struct SigningKey {
  // The offset of the kept trees, which follow this struct. No two share a line of a GPU's cache.
  static constexpr size_t kTreesAt = 384;

  static constexpr size_t bytes(Params p, bool busy = false) {
    return kTreesAt + size_t{1} * trees_in_top(p, kept_layers(p, busy)) * heap_bytes(p, p.height);
  }

  // The task's key, writable. The engine lends it as constant; only its slots and their trees
  // change.
  GPUSIGN_HD static SigningKey& of(const Task& task) {
    return *static_cast<SigningKey*>(const_cast<void*>(task.key));
  }

  // The slot of the tree at `adrs`, or -1 if the trees of that layer are not kept.
  [[nodiscard]] GPUSIGN_HD int slot_of(Params p, const Adrs& adrs) const {
    const int above = p.layers - 1 - static_cast<int>(adrs.layer);
    return above < layers ? trees_in_top(p, above) + static_cast<int>(adrs.tree) : -1;
  }

  GPUSIGN_HD uint8_t* tree(Params p, int slot) {
    return reinterpret_cast<uint8_t*>(this) + kTreesAt + slot * heap_bytes(p, p.height);
  }

  // A slot's state lies in the place of its tree's node 0.
  GPUSIGN_HD TreeSlot& state(Params p, int slot) {
    return *reinterpret_cast<TreeSlot*>(tree(p, slot));
  }

  alignas(8) std::array<uint8_t, 4 * kMaxN> encoded;
  PkSeed seed;
  int layers;  // How many are kept.
};
static_assert(sizeof(SigningKey) <= SigningKey::kTreesAt && SigningKey::kTreesAt % 128 == 0);
static_assert(kept_layers(parameter_set(1)) == 4 && kept_layers(parameter_set(1), true) == 7);

struct KeyArgs : KeyWave {
  Params p;
  int kept_layers;
};

// The first step of expansion: copies the key, and prepares PK.seed.
struct ReadSecretKey : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = args.p;
    const KeyTask task = args.tasks[index];
    auto& key = *static_cast<SigningKey*>(task.expanded);
    copy_words(key.encoded.data(), task.encoded, 4 * p.n);
    prepare_seed(p, task.encoded + p.public_key_at(), key.seed);
    key.layers = args.kept_layers;
  }
};

// Empties every slot but the top tree's, with a thread for each slot of each key.
struct ResetSlots : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    const uint32_t slots = trees_in_top(args.p, args.kept_layers);
    const auto slot = static_cast<int>(index % slots);
    static_cast<SigningKey*>(args.tasks[index / slots].expanded)
        ->state(args.p, slot)
        .reset(slot == 0);
  }
};

// The last step of expansion: a key is sound if the top tree that its seeds give has PK.root as its
// root (Algorithm 18, step 3). Nothing can check SK.prf.
struct CheckRoot : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = args.p;
    const KeyTask task = args.tasks[index];
    auto& key = *static_cast<SigningKey*>(task.expanded);
    const bool sound = made_public(same_words(key.tree(p, 0) + p.n, &key.encoded[p.root_at()], p.n),
                                   because::kKeyIsSound);
    args.outcomes[index] = {sound ? Result::kAccepted : Result::kRejected, 0};
    if (sound && task.public_key != nullptr) {
      copy_words(task.public_key, &key.encoded[p.public_key_at()], 2 * p.n);
    }
  }
};

}  // namespace gpusign::slh_dsa
