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
  Params p;
  const LaneHashes* wide;
  Claim* claims;
  bool self_check;  // Keys are then signing keys, and a task may have been rejected already.
  uint32_t pooled;  // Signatures for each team.
};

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

// The layers of one signature follow one another, and the hash over its chains' ends is serial. So
// a team takes several signatures: all lanes share their FORS trees and then each layer's chains,
// and a lane for each signature goes on from there to the root.
template <class H>
class CheckSignatures {
 public:
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;

  struct Shared {
    static_assert(chains_for(H::kN) >= kMaxForsTrees);
    alignas(8) std::array<std::array<uint8_t, chains_for(H::kN) * H::kN>, kPooled<H>> ends;
    ChainPool<H::kN, kPooled<H>> chains;
  };

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const VerifyJob& job, uint32_t index,
                             Shared& shared) {
    const Params p = job.p;
    const uint32_t first = index * job.pooled;
    const auto count =
        static_cast<int>(job.count - first < job.pooled ? job.count - first : job.pooled);
    const Group group = {p, job.wide, job.tasks + first, job.claims + first, count, shared};
    const int own = team.lane() * H::kWidth;
    constexpr int kStride = Team::kSize * H::kWidth;
    static_assert(kStride >= kPooled<H>);

    for (int i = own; i < count * p.fors_trees; i += kStride) group.open_fors_trees(i);
    GPUSIGN_UNROLL(1)
    for (int layer = kFors; layer < p.layers; ++layer) {
      if (layer != kFors) {
        shared.chains.sort(team, count);
        const int chains = count * chains_for(H::kN);
        GPUSIGN_UNROLL(1)
        for (int i = own; i < chains; i += kStride) group.end_chains(i, layer);
      }
      team.sync();
      if (own < count) group.find_roots(own, layer);
    }
    for (int s = own; s < count && s < own + H::kWidth; ++s) {
      Result& result = job.outcomes[first + s].result;
      const bool agrees = same_words(shared.ends[s].data(), group.claims[s].root, H::kN);
      result = agrees && result == Result::kUnfinished ? Result::kAccepted : Result::kRejected;
    }
  }

 private:
  using Node = typename H::Node;
  using Number = typename H::Number;
  static constexpr int kFors = -1;  // As a layer.

  // A team's signatures. Each step does the jobs from `first` on, one in each of a thread's lanes.
  struct Group {
    GPUSIGN_HD void open_fors_trees(int first) const {
      H hasher({wide, count * p.fors_trees - first});
      Node node{};
      Number leaf{};
      std::array<const uint8_t*, H::kWidth> path{};
      std::array<uint8_t*, H::kWidth> out{};
      for (int l = 0; l < hasher.lanes(); ++l) {
        const int s = (first + l) / p.fors_trees;
        const int tree = (first + l) % p.fors_trees;
        hasher.aim(l, claims[s].seed, claims[s].route.place(p, 0));
        leaf[l] = claims[s].route.fors_leaves[tree];
        node.load(l, tasks[s].signature + p.fors_at(tree));
        path[l] = tasks[s].signature + p.fors_at(tree) + H::kN;
        out[l] = &shared.ends[s][H::kN * tree];
      }
      node = hasher.f(kForsNode, {}, leaf, node);
      climb(hasher, kForsNode, p.fors_height, leaf, path, node);
      for (int l = 0; l < hasher.lanes(); ++l) node.store(l, out[l]);
    }

    GPUSIGN_HD void end_chains(int first, int layer) const {
      H hasher({wide, count * chains_for(H::kN) - first});
      Node x{};
      Number index{};
      Number digit{};
      std::array<uint8_t*, H::kWidth> out{};
      for (int l = 0; l < hasher.lanes(); ++l) {
        const auto chain = shared.chains[first + l];
        const Claim& claim = claims[chain.signature];
        hasher.aim(l, claim.seed, claim.route.place(p, layer));
        index[l] = chain.index;
        digit[l] = chain.digit;
        x.load(l, tasks[chain.signature].signature + p.chains_at(layer) + H::kN * chain.index);
        out[l] = &shared.ends[chain.signature][H::kN * chain.index];
      }
      walk(hasher, index, digit, in_every_lane<H::kWidth>(kChainEnd), x);
      for (int l = 0; l < hasher.lanes(); ++l) x.store(l, out[l]);
    }

    // Leaves each root at the start of its `ends`, and its digits in the pool.
    GPUSIGN_HD void find_roots(int first, int layer) const {
      const bool fors = layer == kFors;
      H hasher({wide, count - first});
      Number leaf{};
      std::array<const uint8_t*, H::kWidth> path{};
      for (int l = 0; l < hasher.lanes(); ++l) {
        const Place place = claims[first + l].route.place(p, fors ? 0 : layer);
        hasher.aim(l, claims[first + l].seed, place);
        leaf[l] = place.key_pair;
        path[l] = tasks[first + l].signature + p.path_at(layer);
      }
      Node node{};
      node = hasher.t(fors ? kForsRoots : kChainEnds, fors ? p.fors_trees : chains_for(H::kN),
                      [&](int i) -> const Node& {
                        for (int l = 0; l < hasher.lanes(); ++l) {
                          node.load(l, &shared.ends[first + l][H::kN * i]);
                        }
                        return node;
                      });
      climb(hasher, kTreeNode, fors ? 0 : p.height, leaf, path, node);
      for (int l = 0; l < hasher.lanes(); ++l) {
        node.store(l, shared.ends[first + l].data());
        shared.chains.set_digits(first + l, shared.ends[first + l].data());
      }
    }

    Params p;
    const LaneHashes* wide;
    const Task* tasks;
    const Claim* claims;
    int count;
    Shared& shared;
  };
};

}  // namespace gpusign::slh_dsa
