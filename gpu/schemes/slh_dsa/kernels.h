// The order in which SLH-DSA's kernels run, for any launcher.
#pragma once

#include "gpu/kernel/carver.h"
#include "gpu/schemes/slh_dsa/sha2_hasher.h"
#include "gpu/schemes/slh_dsa/shake_hasher.h"
#include "gpu/schemes/slh_dsa/sign.h"
#include "gpu/schemes/slh_dsa/verify.h"

namespace gpusign::slh_dsa {

constexpr size_t verifying_scratch_bytes(Params p) {
  const size_t chain_bytes = sizeof(Chain) * (wots_len(p.n) + 1);  // A multiple of 8.
  return sizeof(VerifyState) + VerifyArgs::ends_bytes(p) + chain_bytes;
}

constexpr size_t signing_scratch_bytes(Params p) {
  return verifying_scratch_bytes(p) + sizeof(Plan) + sizeof(Tree) * 2 * trees_in_signature(p) +
         SignArgs::node_bytes(p);
}

// The routines of the two sets that share a hasher.
template <class H, class Launcher>
class Routines {
 public:
  template <bool kBusy = false>
  static void expand(Params p, const LaneHashes* wide, Queue queue, const KeyWave& wave) {
    const KeyArgs args = {wave, p, kept_layers(p, kBusy)};
    Launcher::template launch<ReadSecretKey>(queue, args, wave.count);
    Launcher::template launch<ResetSlots>(queue, args,
                                          wave.count * trees_in_top(p, args.kept_layers));
    build_trees(queue, {p, wide, Forest::kXmss, wave.count, nullptr, nullptr, wave.tasks});
    Launcher::template launch<CheckRoot>(queue, args, wave.count);
  }

  static void sign(Params p, const LaneHashes* wide, Queue queue, const Wave& wave) {
    const uint32_t count = wave.count;
    const uint32_t most_layer_trees = count * (p.layers - 1);
    Carver scratch(wave.scratch);
    scratch.take<uint8_t>(count * verifying_scratch_bytes(p));  // Reserved for the self-check.
    const SignArgs args = {wave,
                           p,
                           wide,
                           scratch.take<uint32_t>(2),
                           scratch.take<Plan>(count),
                           scratch.take<Tree>(size_t{2} * most_layer_trees),
                           scratch.take<Tree>(size_t{2} * count * p.fors_trees),
                           scratch.take<uint8_t>(count * SignArgs::node_bytes(p))};
    Launcher::template launch<HashMessage>(queue, args, count);
    Launcher::template launch<ListTrees>(queue, args, count * trees_in_signature(p));
    for (int copy = 0; copy < args.fors_copies(); ++copy) {
      build_trees(queue, {p, wide, Forest::kFors, count * p.fors_trees, nullptr,
                          args.fors_list(copy), nullptr});
    }
    for (int copy = 0; copy < 2; ++copy) {
      build_trees(queue, {p, wide, copy == 0 ? Forest::kXmss : Forest::kXmssAgain, most_layer_trees,
                          args.listed + copy, args.layer_list(copy), nullptr});
    }
    Launcher::template launch<CopyAuthPaths>(queue, args, count * trees_in_signature(p));
    Launcher::template launch<WotsSign<H>>(queue, args, divide_up(count * p.layers, kPooled<H>));
    // The self-check starts again from the encoded bytes and the message.
    check(p, wide, queue, wave, true);
    Launcher::template launch<KeepTrees>(queue, args, count * p.layers);
  }

  static void verify(Params p, const LaneHashes* wide, Queue queue, const Wave& wave) {
    check(p, wide, queue, wave, false);
  }

 private:
  static uint32_t divide_up(uint32_t count, uint32_t each) { return (count + each - 1) / each; }

  template <class Kernel, class Args>
  static void launch_lanes(Queue queue, const Args& args, uint32_t lanes) {
    Launcher::template launch<Kernel>(queue, args, divide_up(lanes, H::kWidth));
  }

  // Builds every tree of `forest`: first its lowest stored level, then the levels above.
  static void build_trees(Queue queue, const Forest& forest) {
    const uint32_t lowest_nodes = forest.most * forest.lanes_in_tree();
    if (forest.kind == Forest::kFors) {
      launch_lanes<BuildForsSubtrees<H>>(queue, forest, lowest_nodes);
    } else {
      launch_lanes<WotsPkGen<H>>(queue, forest, lowest_nodes);
    }
    launch_lanes<BuildUpperLevels<H>>(queue, forest, forest.most);
  }

  // slh_verify_internal (Algorithm 20): FORS, then the layers of ht_verify (Algorithm 13).
  static void check(Params p, const LaneHashes* wide, Queue queue, const Wave& wave,
                    bool self_check) {
    const uint32_t count = wave.count;
    const uint32_t chains = count * wots_len(p.n);
    Carver scratch(wave.scratch);
    VerifyArgs args = {wave,
                       p,
                       wide,
                       self_check,
                       scratch.take<VerifyState>(count),
                       scratch.take<uint8_t>(count * VerifyArgs::ends_bytes(p)),
                       scratch.take<Chain>(chains),
                       VerifyArgs::kFors};
    Launcher::template launch<HashToIndices>(queue, args, count);
    launch_lanes<ForsRootsFromSig<H>>(queue, args, count * p.fors_trees);
    for (; args.layer < p.layers; ++args.layer) {
      if (args.layer != VerifyArgs::kFors) launch_lanes<WotsChainsFromSig<H>>(queue, args, chains);
      Launcher::template launch<XmssPkFromSig<H>>(queue, args, divide_up(count, kPooled<H>));
    }
  }
};

template <size_t kSet, int kWidth>
using HasherOf =
    std::conditional_t<parameter_set(kSet).sha2, Sha2Hasher<parameter_set(kSet).n, kWidth>,
                       ShakeHasher<parameter_set(kSet).n, kWidth>>;

// The lane policy of the GPU: a thread has one lane, and computes its hashes itself.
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
  const Routine sign = {SigningKey::bytes(kParams),
                        signing_scratch_bytes(kParams),
                        8,
                        Lanes::template call<R::template expand<false>, kSet, KeyWave>,
                        Lanes::template call<R::sign, kSet, Wave>,
                        0};
  static_assert((kept_layers(kParams, true) - 1) * kParams.height <= kSharedTreeBits,
                "a tree that is kept must have been built twice");
  // A key is busy after as many signatures as there are trees in the first layer that it lacks.
  Routine sign_busy = sign;
  sign_busy.key_bytes = SigningKey::bytes(kParams, true);
  sign_busy.expand = Lanes::template call<R::template expand<true>, kSet, KeyWave>;
  sign_busy.least_uses = 1U << kept_layers(kParams) * kParams.height;
  return {.sign = sign, .verify = verify, .verify_once = verify, .sign_busy = sign_busy};
}

const Kernels* cuda_kernels(size_t set);

}  // namespace gpusign::slh_dsa
