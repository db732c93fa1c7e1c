// A secret key as the kernels keep it, with room for the trees of its top layers.
//
// Expansion builds the top tree alone, which checks the key and which every signature needs. Each
// other tree is kept by the first signature that builds it. So no tree is built for nothing, and a
// key that signs once costs no more than that signature.
#pragma once

#include <atomic>

#include "gpu/schemes/kernel.h"
#include "gpu/schemes/slh_dsa/lanes.h"

namespace gpusign::slh_dsa {

// A tree's nodes lie in heap order: the root is node 1, and node i has the children 2i and 2i + 1.
GPUSIGN_HD constexpr int heap_bytes(Params p, int height) { return 2 * p.n << height; }

// How many trees the top `layers` layers have.
GPUSIGN_HD constexpr int trees_in_top(Params p, int layers) {
  return ((1 << layers * p.height) - 1) / ((1 << p.height) - 1);
}

// As many as fit in 300 KB: the 's' sets have 4 MB or more in their second layer.
GPUSIGN_HD constexpr int kept_layers(Params p) {
  if (p.height > 4) return 1;
  return p.height == 3 ? 4 : 3;
}

// Waves on other streams or threads read and fill a key's shelves at the same time.
class Shelf {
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
  static constexpr int kMaxShelves = 585;
  // The trees follow, and no two share a line of a GPU's cache.
  static constexpr size_t kTreesAt = 2688;

  static constexpr size_t bytes(Params p) {
    return kTreesAt + size_t{1} * trees_in_top(p, kept_layers(p)) * heap_bytes(p, p.height);
  }

  // The engine lends keys as constant. Only the shelves and their trees ever change.
  GPUSIGN_HD static SigningKey& of(const Task& task) {
    return *static_cast<SigningKey*>(const_cast<void*>(task.key));
  }

  // Negative if the trees of that layer are not kept.
  GPUSIGN_HD static int shelf_of(Params p, const Place& place) {
    const int above = p.layers - 1 - static_cast<int>(place.layer);
    return above < kept_layers(p) ? trees_in_top(p, above) + static_cast<int>(place.tree) : -1;
  }

  GPUSIGN_HD uint8_t* tree(Params p, int shelf) {
    return reinterpret_cast<uint8_t*>(this) + kTreesAt + shelf * heap_bytes(p, p.height);
  }

  alignas(8) std::array<uint8_t, 4 * kMaxN> encoded;
  Seed seed;
  std::array<Shelf, kMaxShelves> shelves;
};
static_assert(sizeof(SigningKey) <= SigningKey::kTreesAt && SigningKey::kTreesAt % 128 == 0);
static_assert(trees_in_top(parameter_set(1), kept_layers(parameter_set(1))) ==
              SigningKey::kMaxShelves);

struct KeyJob : KeyWave {
  Params p;
};

// Before the top tree is built.
struct ReadSecretKey : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyJob& job, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = job.p;
    const KeyTask task = job.tasks[index];
    auto& key = *static_cast<SigningKey*>(task.expanded);
    copy_words(key.encoded.data(), task.encoded, 4 * p.n);
    prepare_seed(p, task.encoded + p.public_key_at(), key.seed);
    for (int i = 0; i < trees_in_top(p, kept_layers(p)); ++i) key.shelves[i].reset(i == 0);
  }
};

// After it. A key is sound if its seeds give its root; nothing can check SK.prf.
struct CheckRoot : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyJob& job, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = job.p;
    const KeyTask task = job.tasks[index];
    auto& key = *static_cast<SigningKey*>(task.expanded);
    const bool sound = made_public(same_words(key.tree(p, 0) + p.n, &key.encoded[p.root_at()], p.n),
                                   because::kKeyIsSound);
    job.outcomes[index] = {sound ? Result::kAccepted : Result::kRejected, 0};
    if (sound && task.public_key != nullptr) {
      copy_words(task.public_key, &key.encoded[p.public_key_at()], 2 * p.n);
    }
  }
};

}  // namespace gpusign::slh_dsa
