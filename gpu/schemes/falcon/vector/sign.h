// ffSampling (Falcon, Algorithm 11) with a signature in each lane. It follows the kernels of
// ../sign.h step for step. `Draws` is GroupCoins, except where a test replays another
// implementation's randomness.
#pragma once

#include "gpu/schemes/falcon/sign.h"
#include "gpu/schemes/falcon/vector/attempt.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::falcon::inline HWY_NAMESPACE {

// A LaneSampler's source for the same candidates as DrawCandidates makes.
template <class P, class Draws>
struct Candidates {
  static constexpr int kCandidates = kCandidatesInDraw;

  HWY_FLATTEN void draw(int first, Lanes<gaussian::Candidate>* out) const {
    const gaussian::Words counter =
        in_halves(kBlocksInDraw * first / kCandidates,
                  kBlocksInDraw * (kCandidatesInList<P> + first) / kCandidates);
    std::array<ChaChaBlocks, kBlocksInDraw> blocks;
    for (uint32_t i = 0; i < kBlocksInDraw; ++i) {
      draws.blocks(splat<uint32_t>(kForCandidates), counter + splat(i), blocks[i]);
    }
    const auto word = [&](int i) HWY_ATTR { return blocks[i / 16][i % 16]; };
    for (int i = 0; i < kCandidates; ++i) {
      store(gaussian::make_candidates(word(3 * i), word(3 * i + 1), word(3 * i + 2)),
            out[i].data());
    }
  }

  Draws draws;
};

template <class P, class Draws = GroupCoins>
class GroupSampler {
  using Integers = gaussian::LaneSampler<Candidates<P, Draws>, kCandidatesInList<P>>;

 public:
  struct Workspace {
    Spectra<P> t;
    Spectra<P> parked;  // the half of the target that is not being sampled
    typename Integers::Lists lists;
  };

  static Sampled run(const Wave& group, Workspace& workspace) {
    return GroupSampler(group, workspace).sample(workspace.t, workspace.parked);
  }

 private:
  static constexpr int kSize = P::kSpectrumSize;

  GroupSampler(const Wave& group, Workspace& workspace)
      : key_(group),
        candidates_{Draws(group)},
        integers_(candidates_, workspace.lists),
        group_(group) {}

  Sampled sample(Spectra<P>& t, Spectra<P>& parked) {
    for (int p = 0; p < kSize; ++p) {
      const Complexes point = t[p] * (1.0 / kQ);
      t[p] = point * key_[key_->f[p]];
      parked[p] = point * key_[key_->big_f[p]] * -1.0;
    }
    ff_sampling(t.data(), kSize, P::kLogDegree - 2);
    for (int p = 0; p < kSize; ++p) {
      const Complexes shifted = parked[p] + t[p] * key_[key_->root_l[p]];
      parked[p] = t[p];
      t[p] = shifted;
    }
    ff_sampling(t.data(), 0, P::kLogDegree - 2);

    Reals sum = splat(0.0);
    for (int p = 0; p < kSize; ++p) {
      const Complexes r1 = parked[p];
      const Complexes r0 = t[p] - r1 * key_[key_->root_l[p]];
      t[p] = (r0 * key_[key_->f[p]] + r1 * key_[key_->big_f[p]]) * -1.0;
      sum += squared_norm(r0 * key_[key_->g[p]] + r1 * key_[key_->big_g[p]]) + squared_norm(t[p]);
    }
    return {sum * splat(1.0 / kSize), integers_.ran_out()};
  }

  // Turns the target t[0 … 2·2^level) into its residual, under the node that starts at place `at`.
  // NOLINTNEXTLINE(misc-no-recursion): nine levels at most.
  HWY_NOINLINE void ff_sampling(Complexes* t, int at, int level) {
    if (level == 0)
      return run_node(t, at, 0, [&](int child) HWY_ATTR { draw_leaf(t[child], at + child); });
    run_node(t, at, level,
             [&](int child) HWY_ATTR { ff_sampling(t + child, at + child, level - 1); });
  }

  template <class Descend>
  HWY_INLINE void run_node(Complexes* t, int at, int level, const Descend& descend_into) {
    const int half = 1 << level;
    const double* slopes = &key_->slopes[level][at / 2];
    Complexes* odd = t + half;
    for_each_root(half, [&](int p, Complexes root) HWY_ATTR { split(t[p], odd[p], root); });
    descend_into(half);
    for_each_root(half, [&](int p, Complexes root) HWY_ATTR {
      odd[p] = odd[p] * root;  // serves both L and the merge
      t[p] = t[p] + odd[p] * key_[slopes[p]];
    });
    descend_into(0);
    for (int p = 0; p < half; ++p) {
      const Complexes twisted = odd[p];
      const Complexes even = t[p] - twisted * key_[slopes[p]];
      t[p] = even + twisted;
      odd[p] = even - twisted;
    }
  }

  HWY_FLATTEN HWY_NOINLINE void draw_leaf(Complexes& t, int at) {
    const Reals inverse_width = key_[key_->inverse_widths[at]];
    t = t - floor_of(t);
    const gaussian::Estimator estimator(t, inverse_width * inverse_width * splat(0.5),
                                        gaussian::kBaseExponent,
                                        inverse_width * splat(P::kSigmaMin));
    t = t - integers_.sample(estimator, [&](int list, int place, gaussian::Candidate candidate) {
      return accepts_exactly(candidate, part_of(t, list), at, list, place);
    });
  }

  [[nodiscard]] bool accepts_exactly(gaussian::Candidate candidate, double centre, int at, int list,
                                     int place) const {
    const uint32_t task = task_of(group_, list);
    const auto& key = *static_cast<const SigningKey<P>*>(group_.tasks[task].key);
    const gaussian::Width width(key.inverse_widths[at], P::kSigmaMin);
    const Tails<typename Draws::Coins> tails{{group_.secret, group_.first_stream + task}};
    const int index = list / kReals * kCandidatesInList<P> + place % kCandidatesInList<P>;
    return gaussian::accepts_exactly(gaussian::head_of(candidate),
                                     gaussian::exponent(candidate, centre, width), width.ccs,
                                     [&] { return tails(index); });
  }

  GroupKeys<SigningKey<P>> key_;
  Candidates<P, Draws> candidates_;
  Integers integers_;
  const Wave& group_;
};

}  // namespace gpusign::falcon::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
