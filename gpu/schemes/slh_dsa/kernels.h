// The order in which SLH-DSA's kernels run, for any launcher.
#pragma once

#include "gpu/schemes/carver.h"
#include "gpu/schemes/slh_dsa/sha2_hasher.h"
#include "gpu/schemes/slh_dsa/shake_hasher.h"
#include "gpu/schemes/slh_dsa/sign.h"
#include "gpu/schemes/slh_dsa/verify.h"

namespace gpusign::slh_dsa {

constexpr size_t verifying_scratch_bytes(Params p) {
  const size_t chain_bytes = sizeof(Chain) * (chains_for(p.n) + 1);  // A multiple of 8.
  return sizeof(Claim) + VerifyJob::ends_bytes(p) + chain_bytes;
}

constexpr size_t signing_scratch_bytes(Params p) {
  return verifying_scratch_bytes(p) + sizeof(Plan) + sizeof(Tree) * 2 * trees_in_signature(p) +
         SignJob::node_bytes(p);
}

// The routines of the two sets that share a hasher.
template <class H, class Launcher>
class Routines {
 public:
  static void expand(Params p, const LaneHashes* wide, Queue queue, const KeyWave& wave) {
    const KeyJob job = {wave, p};
    Launcher::template launch<ReadSecretKey>(queue, job, wave.count);
    grow(queue, {p, wide, false, wave.count, nullptr, nullptr, wave.tasks});
    Launcher::template launch<CheckRoot>(queue, job, wave.count);
  }

  static void sign(Params p, const LaneHashes* wide, Queue queue, const Wave& wave) {
    const uint32_t count = wave.count;
    const uint32_t most_layer_trees = 2 * count * (p.layers - 1);
    Carver scratch(wave.scratch);
    scratch.take<uint8_t>(count * verifying_scratch_bytes(p));  // The self-check's.
    const SignJob job = {wave,
                         p,
                         wide,
                         scratch.take<uint32_t>(2),
                         scratch.take<Plan>(count),
                         scratch.take<Tree>(most_layer_trees),
                         scratch.take<Tree>(size_t{2} * count * p.fors_trees),
                         scratch.take<uint8_t>(count * SignJob::node_bytes(p))};
    Launcher::template launch<ChooseRoute>(queue, job, count);
    Launcher::template launch<ListTrees>(queue, job, count * trees_in_signature(p));
    grow(queue, {p, wide, true, job.fors_copies() * count * p.fors_trees, nullptr, job.fors_trees,
                 nullptr});
    grow(queue, {p, wide, false, most_layer_trees, job.listed, job.layer_trees, nullptr});
    Launcher::template launch<CopyPaths>(queue, job, count * trees_in_signature(p));
    Launcher::template launch<SignRoots<H>>(queue, job, divide_up(count * p.layers, kPooled<H>));
    // The self-check starts again from the encoded bytes and the message.
    check(p, wide, queue, wave, true);
    Launcher::template launch<KeepTrees>(queue, job, count * kept_layers(p));
  }

  static void verify(Params p, const LaneHashes* wide, Queue queue, const Wave& wave) {
    check(p, wide, queue, wave, false);
  }

 private:
  static uint32_t divide_up(uint32_t count, uint32_t each) { return (count + each - 1) / each; }

  template <class Kernel, class Job>
  static void launch_lanes(Queue queue, const Job& job, uint32_t lanes) {
    Launcher::template launch<Kernel>(queue, job, divide_up(lanes, H::kWidth));
  }

  static void grow(Queue queue, const Forest& forest) {
    const uint32_t lowest_nodes = forest.most << forest.stored_height();
    if (forest.fors) {
      launch_lanes<GrowForsSubtrees<H>>(queue, forest, lowest_nodes);
    } else {
      launch_lanes<GrowLeaves<H>>(queue, forest, lowest_nodes);
    }
    launch_lanes<JoinNodes<H>>(queue, forest, forest.most);
  }

  static void check(Params p, const LaneHashes* wide, Queue queue, const Wave& wave,
                    bool self_check) {
    const uint32_t count = wave.count;
    const uint32_t chains = count * chains_for(p.n);
    Carver scratch(wave.scratch);
    VerifyJob job = {wave,
                     p,
                     wide,
                     self_check,
                     scratch.take<Claim>(count),
                     scratch.take<uint8_t>(count * VerifyJob::ends_bytes(p)),
                     scratch.take<Chain>(chains),
                     VerifyJob::kFors};
    Launcher::template launch<ReadClaim>(queue, job, count);
    launch_lanes<OpenForsTrees<H>>(queue, job, count * p.fors_trees);
    for (; job.layer < p.layers; ++job.layer) {
      if (job.layer != VerifyJob::kFors) launch_lanes<EndChains<H>>(queue, job, chains);
      Launcher::template launch<FindRoots<H>>(queue, job, divide_up(count, kPooled<H>));
    }
  }
};

template <size_t kSet, int kWidth>
using HasherOf =
    std::conditional_t<parameter_set(kSet).sha2, Sha2Hasher<parameter_set(kSet).n, kWidth>,
                       ShakeHasher<parameter_set(kSet).n, kWidth>>;

// Where a thread has one lane, and hashes by itself.
struct OneLane {
  static constexpr int kWidth = 1;
  template <auto kRoutine, size_t kSet, class Work>
  static void call(Queue queue, const Work& work) {
    kRoutine(parameter_set(kSet), nullptr, queue, work);
  }
};

template <size_t kSet, class Launcher, class Lanes = OneLane>
constexpr Kernels make_kernels() {
  using R = Routines<HasherOf<kSet, Lanes::kWidth>, Launcher>;
  constexpr Params kParams = parameter_set(kSet);
  const Routine verify = {
      0, verifying_scratch_bytes(kParams), 0, nullptr, Lanes::template call<R::verify, kSet, Wave>,
      0};
  return {{SigningKey::bytes(kParams), signing_scratch_bytes(kParams), 8,
           Lanes::template call<R::expand, kSet, KeyWave>,
           Lanes::template call<R::sign, kSet, Wave>, 0},
          verify,
          verify};
}

const Kernels* cuda_kernels(size_t set);

}  // namespace gpusign::slh_dsa
