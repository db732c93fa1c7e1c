// slh_verify_internal (FIPS 205, Algorithm 20). The signer runs the same kernels as its self-check.
#pragma once

#include "gpu/schemes/slh_dsa/chains.h"
#include "gpu/schemes/slh_dsa/message.h"
#include "gpu/schemes/slh_dsa/signing_key.h"

namespace gpusign::slh_dsa {

// One task's PK.seed, indices and PK.root: what the verifier knows before it hashes any node.
struct VerifyState {
  PkSeed seed;
  DigestIndices indices;
  const uint8_t* pk_root;
};

// The arguments of the verifying kernels: the wave, and its scratch.
struct VerifyArgs : Wave {
  static constexpr int kFors = -1;  // The value of `layer` during FORS, which comes before layer 0.

  // The size of a task's inputs to T: its FORS roots, or one layer's chain ends. No set has more
  // FORS trees than chains.
  GPUSIGN_HD static constexpr size_t ends_bytes(Params p) {
    return size_t{1} * p.n * wots_len(p.n);
  }
  GPUSIGN_HD uint8_t* end(uint32_t task, int index) const {
    return ends + task * ends_bytes(p) + p.n * index;
  }

  Params p;
  const LaneHashes* wide;
  bool self_check;  // Keys are then signing keys, and a task may have been rejected already.
  VerifyState* states;
  uint8_t* ends;
  Chain* chains;  // Those of `layer`, sorted within each pool.
  int layer;
};
static_assert(wots_len(16) >= kMaxForsTrees);

// Computes the message digest and its indices (Algorithm 20, steps 8 to 13). It takes a public key
// unexpanded: any bytes of the right length are one, and preparing it takes a hash or two.
struct HashToIndices : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const VerifyArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = args.p;
    const Task task = args.tasks[index];
    const uint8_t* public_key = args.self_check ? &SigningKey::of(task).encoded[p.public_key_at()]
                                                : static_cast<const uint8_t*>(task.key);
    if (args.self_check) make_public(task.signature, task.signature_size, because::kSignature);
    VerifyState& state = args.states[index];
    prepare_seed(p, public_key, state.seed);
    hash_to_indices(p, task, public_key, state.indices);
    state.pk_root = public_key + p.n;
    Outcome& outcome = args.outcomes[index];
    if (!args.self_check) outcome = {Result::kUnfinished, task.signature_size};
    if (task.digested &&
        !same_words(task.signature, task.message, p.n)) {  // Digested under another R.
      outcome.result = Result::kRejected;
    }
  }
};

// Turns each lane's `node`, the leaf at `index`, into its tree's root, with an authentication path
// of `height` nodes (Algorithms 11 and 17).
template <class H>
GPUSIGN_HD_LARGE void root_from_auth_path(const H& hasher, AddressType type, int height,
                                          typename H::Number index,
                                          const std::array<const uint8_t*, H::kWidth>& path,
                                          typename H::Node& node) {
  typename H::Node sibling{};
  GPUSIGN_UNROLL(1)
  for (int level = 0; level < height; ++level) {
    typename H::Number on_right;
    for (int l = 0; l < hasher.lanes(); ++l) sibling.load(l, path[l] + H::kN * level);
    for (int l = 0; l < H::kWidth; ++l) {
      on_right[l] = index[l] & 1;
      index[l] >>= 1;
    }
    auto left = node;
    left.take(on_right, sibling);
    sibling.take(on_right, node);
    node = hasher.h(type, in_every_lane<H::kWidth>(level + 1), index, left, sibling);
  }
}

// The roots of fors_pkFromSig (Algorithm 17), with a lane for each FORS tree.
template <class H>
struct ForsRootsFromSig : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const VerifyArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = args.p;
    const uint32_t first = index * H::kWidth;
    H hasher({args.wide, static_cast<int>(args.count * p.fors_trees - first)});
    typename H::Node node{};
    typename H::Number leaf{};
    std::array<const uint8_t*, H::kWidth> path{};
    std::array<uint8_t*, H::kWidth> out{};
    for (int l = 0; l < hasher.lanes(); ++l) {
      const uint32_t task = (first + l) / p.fors_trees;
      const auto tree = static_cast<int>((first + l) % p.fors_trees);
      const VerifyState& state = args.states[task];
      const uint8_t* sig_fors = args.tasks[task].signature + p.fors_at(tree);
      hasher.set_seed_and_adrs(l, state.seed, state.indices.adrs(p, 0));
      leaf[l] = state.indices.fors_indices[tree];
      node.load(l, sig_fors);
      path[l] = sig_fors + H::kN;
      out[l] = args.end(task, tree);
    }
    node = hasher.f(kForsTree, {}, leaf, node);
    root_from_auth_path(hasher, kForsTree, p.fors_height, leaf, path, node);
    for (int l = 0; l < hasher.lanes(); ++l) node.store(l, out[l]);
  }
};

// The chains of wots_pkFromSig (Algorithm 8, steps 8 to 11) for one layer, a lane to each.
template <class H>
struct WotsChainsFromSig : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const VerifyArgs& args, uint32_t index,
                             NoShared& /*shared*/) {
    constexpr uint32_t kWotsLen = wots_len(H::kN);
    const Params p = args.p;
    const uint32_t first = index * H::kWidth;
    H hasher({args.wide, static_cast<int>(args.count * kWotsLen - first)});
    typename H::Node x{};
    typename H::Number chain_index{};
    typename H::Number digit{};
    std::array<uint8_t*, H::kWidth> out{};
    for (int l = 0; l < hasher.lanes(); ++l) {
      const Chain chain = args.chains[first + l];
      const uint32_t task = first / (kPooled<H> * kWotsLen) * kPooled<H> + chain.signature;
      const VerifyState& state = args.states[task];
      hasher.set_seed_and_adrs(l, state.seed, state.indices.adrs(p, args.layer));
      chain_index[l] = chain.index;
      digit[l] = chain.digit;
      x.load(l, args.tasks[task].signature + p.wots_sig_at(args.layer) + H::kN * chain.index);
      out[l] = args.end(task, chain.index);
    }
    wots_chain(hasher, chain_index, digit, in_every_lane<H::kWidth>(kChainEnd), x);
    for (int l = 0; l < hasher.lanes(); ++l) x.store(l, out[l]);
  }
};

// The rest of xmss_pkFromSig (Algorithm 11), with a lane for each task: T over the chain ends, then
// the authentication path. During FORS it is T over the roots, which gives PK_FORS. The team then
// lists the next layer's chains, which sign these results. The top root must equal PK.root.
template <class H>
struct XmssPkFromSig {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  using Shared = ChainPool<H::kN, kPooled<H>>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const VerifyArgs& args, uint32_t index,
                             Shared& pool) {
    static_assert(Team::kSize * H::kWidth == kPooled<H>);
    const uint32_t first = index * kPooled<H>;
    const int count = smaller(static_cast<int>(args.count - first), kPooled<H>);
    const int own = team.lane() * H::kWidth;
    const bool last = args.layer == args.p.layers - 1;
    if (own < count) {
      H hasher({args.wide, count - own});
      const typename H::Node roots = roots_of(hasher, args, first + own);
      for (int l = 0; l < hasher.lanes(); ++l) {
        const uint32_t task = first + own + l;
        alignas(8) std::array<uint8_t, H::kN> root;
        roots.store(l, root.data());
        pool.set_digits(own + l, root.data());
        if (!last) continue;
        Result& result = args.outcomes[task].result;
        const bool agrees = same_words(root.data(), args.states[task].pk_root, H::kN);
        result = agrees && result == Result::kUnfinished ? Result::kAccepted : Result::kRejected;
      }
    }
    if (last) return;
    pool.sort(team, count);
    for (int i = team.lane(); i < count * Shared::kWotsLen; i += Team::kSize) {
      args.chains[first * Shared::kWotsLen + i] = pool[i];
    }
  }

 private:
  GPUSIGN_HD static typename H::Node roots_of(H& hasher, const VerifyArgs& args, uint32_t first) {
    const Params p = args.p;
    const bool fors = args.layer == VerifyArgs::kFors;
    typename H::Number leaf{};
    std::array<const uint8_t*, H::kWidth> path{};
    for (int l = 0; l < hasher.lanes(); ++l) {
      const VerifyState& state = args.states[first + l];
      const Adrs adrs = state.indices.adrs(p, fors ? 0 : args.layer);
      hasher.set_seed_and_adrs(l, state.seed, adrs);
      leaf[l] = adrs.key_pair;
      path[l] = args.tasks[first + l].signature + p.auth_at(args.layer);
    }
    typename H::Node node{};
    node = hasher.t(fors ? kForsRoots : kWotsPk, fors ? p.fors_trees : wots_len(H::kN),
                    [&](int i) -> const typename H::Node& {
                      for (int l = 0; l < hasher.lanes(); ++l) node.load(l, args.end(first + l, i));
                      return node;
                    });
    root_from_auth_path(hasher, kTree, fors ? 0 : p.height, leaf, path, node);
    return node;
  }
};

}  // namespace gpusign::slh_dsa
