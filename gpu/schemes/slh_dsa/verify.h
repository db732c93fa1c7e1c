// SLH-DSA verification (FIPS 205, Algorithm 20). The signer runs the same kernels as its
// self-check.
#pragma once

#include "gpu/schemes/slh_dsa/chains.h"
#include "gpu/schemes/slh_dsa/message.h"
#include "gpu/schemes/slh_dsa/signing_key.h"

namespace gpusign::slh_dsa {

// What the verifier knows of a task before it hashes any node.
struct Claim {
  Seed seed;
  Route route;
  const uint8_t* root;
};

struct VerifyJob : Wave {
  static constexpr int kFors = -1;  // As a layer.

  // A task's FORS roots or chain ends. No set has more trees than chains.
  GPUSIGN_HD static constexpr size_t ends_bytes(Params p) {
    return size_t{1} * p.n * chains_for(p.n);
  }
  GPUSIGN_HD uint8_t* end(uint32_t task, int index) const {
    return ends + task * ends_bytes(p) + p.n * index;
  }

  Params p;
  const LaneHashes* wide;
  bool self_check;  // Keys are then signing keys, and a task may have been rejected already.
  Claim* claims;
  uint8_t* ends;
  Chain* chains;  // of the layer in hand, pool by pool
  int layer;
};
static_assert(chains_for(16) >= kMaxForsTrees);

// Any bytes of the right length are a public key, and expanding one takes a hash or two. So the
// verifier takes keys as they come.
struct ReadClaim : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const VerifyJob& job, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = job.p;
    const Task task = job.tasks[index];
    const uint8_t* public_key = job.self_check ? &SigningKey::of(task).encoded[p.public_key_at()]
                                               : static_cast<const uint8_t*>(task.key);
    if (job.self_check) make_public(task.signature, task.signature_size, because::kSignature);
    Claim& claim = job.claims[index];
    prepare_seed(p, public_key, claim.seed);
    find_route(p, task, public_key, claim.route);
    claim.root = public_key + p.n;
    Outcome& outcome = job.outcomes[index];
    if (!job.self_check) outcome = {Result::kUnfinished, task.signature_size};
    if (task.digested && !same_words(task.signature, task.message, p.n)) {  // Not the digest's R.
      outcome.result = Result::kRejected;
    }
  }
};

// From each lane's leaf `index` up its path of `height` siblings (Algorithms 11 and 17).
template <class H>
GPUSIGN_HD_LARGE void climb(const H& hasher, AddressType type, int height, typename H::Number index,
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

// A lane for each FORS tree.
template <class H>
struct OpenForsTrees : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const VerifyJob& job, uint32_t index,
                             NoShared& /*shared*/) {
    const Params p = job.p;
    const uint32_t first = index * H::kWidth;
    H hasher({job.wide, static_cast<int>(job.count * p.fors_trees - first)});
    typename H::Node node{};
    typename H::Number leaf{};
    std::array<const uint8_t*, H::kWidth> path{};
    std::array<uint8_t*, H::kWidth> out{};
    for (int l = 0; l < hasher.lanes(); ++l) {
      const uint32_t task = (first + l) / p.fors_trees;
      const auto tree = static_cast<int>((first + l) % p.fors_trees);
      const Claim& claim = job.claims[task];
      const uint8_t* opening = job.tasks[task].signature + p.fors_at(tree);
      hasher.aim(l, claim.seed, claim.route.place(p, 0));
      leaf[l] = claim.route.fors_leaves[tree];
      node.load(l, opening);
      path[l] = opening + H::kN;
      out[l] = job.end(task, tree);
    }
    node = hasher.f(kForsNode, {}, leaf, node);
    climb(hasher, kForsNode, p.fors_height, leaf, path, node);
    for (int l = 0; l < hasher.lanes(); ++l) node.store(l, out[l]);
  }
};

// A lane for each chain of one layer.
template <class H>
struct EndChains : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const VerifyJob& job, uint32_t index,
                             NoShared& /*shared*/) {
    constexpr uint32_t kChains = chains_for(H::kN);
    const Params p = job.p;
    const uint32_t first = index * H::kWidth;
    H hasher({job.wide, static_cast<int>(job.count * kChains - first)});
    typename H::Node x{};
    typename H::Number chain_index{};
    typename H::Number digit{};
    std::array<uint8_t*, H::kWidth> out{};
    for (int l = 0; l < hasher.lanes(); ++l) {
      const Chain chain = job.chains[first + l];
      const uint32_t task = first / (kPooled<H> * kChains) * kPooled<H> + chain.signature;
      const Claim& claim = job.claims[task];
      hasher.aim(l, claim.seed, claim.route.place(p, job.layer));
      chain_index[l] = chain.index;
      digit[l] = chain.digit;
      x.load(l, job.tasks[task].signature + p.chains_at(job.layer) + H::kN * chain.index);
      out[l] = job.end(task, chain.index);
    }
    walk(hasher, chain_index, digit, in_every_lane<H::kWidth>(kChainEnd), x);
    for (int l = 0; l < hasher.lanes(); ++l) x.store(l, out[l]);
  }
};

// A lane for each task goes from its ends to the layer's root, which is serial. The team then lists
// the chains that sign those roots; the last root decides.
template <class H>
struct FindRoots {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  using Shared = ChainPool<H::kN, kPooled<H>>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const VerifyJob& job, uint32_t index, Shared& pool) {
    static_assert(Team::kSize * H::kWidth == kPooled<H>);
    const uint32_t first = index * kPooled<H>;
    const int count = smaller(static_cast<int>(job.count - first), kPooled<H>);
    const int own = team.lane() * H::kWidth;
    const bool last = job.layer == job.p.layers - 1;
    if (own < count) {
      H hasher({job.wide, count - own});
      const typename H::Node roots = roots_of(hasher, job, first + own);
      for (int l = 0; l < hasher.lanes(); ++l) {
        const uint32_t task = first + own + l;
        alignas(8) std::array<uint8_t, H::kN> root;
        roots.store(l, root.data());
        pool.set_digits(own + l, root.data());
        if (!last) continue;
        Result& result = job.outcomes[task].result;
        const bool agrees = same_words(root.data(), job.claims[task].root, H::kN);
        result = agrees && result == Result::kUnfinished ? Result::kAccepted : Result::kRejected;
      }
    }
    if (last) return;
    pool.sort(team, count);
    for (int i = team.lane(); i < count * Shared::kChains; i += Team::kSize) {
      job.chains[first * Shared::kChains + i] = pool[i];
    }
  }

 private:
  GPUSIGN_HD static typename H::Node roots_of(H& hasher, const VerifyJob& job, uint32_t first) {
    const Params p = job.p;
    const bool fors = job.layer == VerifyJob::kFors;
    typename H::Number leaf{};
    std::array<const uint8_t*, H::kWidth> path{};
    for (int l = 0; l < hasher.lanes(); ++l) {
      const Claim& claim = job.claims[first + l];
      const Place place = claim.route.place(p, fors ? 0 : job.layer);
      hasher.aim(l, claim.seed, place);
      leaf[l] = place.key_pair;
      path[l] = job.tasks[first + l].signature + p.path_at(job.layer);
    }
    typename H::Node node{};
    node = hasher.t(fors ? kForsRoots : kChainEnds, fors ? p.fors_trees : chains_for(H::kN),
                    [&](int i) -> const typename H::Node& {
                      for (int l = 0; l < hasher.lanes(); ++l) node.load(l, job.end(first + l, i));
                      return node;
                    });
    climb(hasher, kTreeNode, fors ? 0 : p.height, leaf, path, node);
    return node;
  }
};

}  // namespace gpusign::slh_dsa
