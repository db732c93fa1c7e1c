// Falcon's sampler, as two kernels. `Coins` is StreamCoins, except where a test replays another
// implementation's randomness.
#pragma once

#include <utility>

#include "gpu/math/pair_sampler.h"
#include "gpu/schemes/falcon/attempt.h"
#include "gpu/schemes/falcon/ff_sampling.h"

namespace gpusign::falcon {

enum Purpose : uint32_t { kForCandidates = kForSalt + 1, kForTails };

// Each list serves n samples at 1.74 trials or fewer on average. Under one attempt in a million
// runs out, and starts again.
template <class P>
inline constexpr int kCandidatesInList = 2 * P::kDegree;

// Three ChaCha20 blocks make sixteen candidates.
inline constexpr int kCandidatesInDraw = 16;
inline constexpr int kBlocksInDraw = 3;

template <class P>
struct alignas(128) SignScratch {
  std::array<gaussian::Candidate, 2 * kCandidatesInList<P>> candidates;
  Spectrum<P> parked;  // the half of the target that is not being sampled
  ShortPolynomial<P> point;
  ShortPolynomial<P> s2;
  Salt salt;
};

template <class P>
GPUSIGN_HD SignScratch<P>& sign_scratch(const Wave& wave, uint32_t index) {
  return static_cast<SignScratch<P>*>(wave.scratch)[index];
}

// Launched with kDrawsInTask threads for each task.
template <class P, class Coins>
struct DrawCandidates : ThreadKernel {
  static constexpr uint32_t kDrawsInTask = 2 * kCandidatesInList<P> / kCandidatesInDraw;

  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t thread,
                             NoShared& /*shared*/) {
    const uint32_t index = thread / kDrawsInTask;
    const uint32_t draw = thread % kDrawsInTask;
    const Coins coins(wave.secret, wave.first_stream + index);
    std::array<ChaChaBlock, kBlocksInDraw> blocks;
    GPUSIGN_UNROLL(3)
    for (int i = 0; i < kBlocksInDraw; ++i) {
      blocks[i] = coins.block(kForCandidates, kBlocksInDraw * draw + i);
    }
    const auto word = [&](int i) { return blocks[i / 16][i % 16]; };

    struct alignas(16) Drawn {
      std::array<gaussian::Candidate, kCandidatesInDraw> candidates;
    } drawn;
    GPUSIGN_UNROLL(16)
    for (int i = 0; i < kCandidatesInDraw; ++i) {
      drawn.candidates[i] = gaussian::make_candidate(word(3 * i), word(3 * i + 1), word(3 * i + 2));
    }
    store_aligned(&sign_scratch<P>(wave, index).candidates[draw * kCandidatesInDraw], drawn);
  }
};

template <class Coins>
struct Tails {
  GPUSIGN_HD uint64_t operator()(int candidate) const {
    return gaussian::tail_of(words_of(coins.block(kForTails, candidate))[0]);
  }
  Coins coins;
};

// From the point c to s2: FFT, ffSampling, norm and inverse FFT, all in one spectrum of shared
// memory. Eight lanes fill a row of banks, and four candidates at once settle 97% of samples.
template <class P, class Coins>
struct SampleShortVector {
  static constexpr int kLanes = 8;
  static constexpr bool kSecret = true;
  using Shared = Spectrum<P>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index, Shared& t) {
    // A spare team repeats the last task, and keeps nothing.
    const uint32_t task = index < wave.count ? index : wave.count - 1;
    const auto& key = in_main_memory<SigningKey<P>>(wave.tasks[task].key);
    const SignScratch<P>& input = sign_scratch<P>(wave, task);
    SignScratch<P>& own = sign_scratch<P>(wave, index);

    gaussian::PairSampler<Team, Tails<Coins>, kCandidatesInList<P>> sampler(
        team, input.candidates.data(), {Coins(wave.secret, wave.first_stream + task)});
    TreeWalk<P, Team, decltype(sampler)> walk(team, key, sampler);

    to_spectrum(team, input.point, P::kLogDegree, t.data());
    set_target(team, key, t, own.parked);
    GPUSIGN_UNROLL(1)
    for (int child = kSize; child >= 0; child -= kSize) {
      walk.template descend<kSize>(t.data(), child);
      if (child == 0) break;
      turn_to_first_row(team, key, t, own.parked);
    }
    const double norm = apply_basis(team, key, t, own.parked);

    round_to_polynomial(team, t.data(), own.s2);
    const bool short_enough = !sampler.ran_out() && is_short<P>(norm);
    if (team.lane() == 0 && index == task) {
      wave.outcomes[index] = {short_enough ? Result::kUnfinished : Result::kRetry, 0};
    }
  }

 private:
  static constexpr int kSize = P::kSpectrumSize;

  using Pair = std::pair<Complex, Complex>;

  // From c in t: t1 = cf/q in t, and t0 = -cF/q parked.
  template <class Team>
  GPUSIGN_HD static void set_target(const Team& team, const SigningKey<P>& key, Shared& t,
                                    Shared& parked) {
    const auto read = [&](int p) { return Pair{key.f[p], key.big_f[p]}; };
    for_own_places<kSize, 8>(team, read, [&](int p, const Pair& column) {
      const Complex point = t[p] * (1.0 / kQ);
      t[p] = point * column.first;
      parked[p] = point * column.second * -1.0;
    });
  }

  // From the residual r1 in t: t0 + r1·L in t, and r1 parked.
  template <class Team>
  GPUSIGN_HD static void turn_to_first_row(const Team& team, const SigningKey<P>& key, Shared& t,
                                           Shared& parked) {
    const auto read = [&](int p) { return parked[p] + t[p] * key.root_l[p]; };
    for_own_places<kSize, 8>(team, read, [&](int p, Complex shifted) {
      parked[p] = t[p];
      t[p] = shifted;
    });
  }

  // (s1, s2) = r0·(g, -f) + r1·(G, -F). Leaves s2 in t, and returns ‖(s1, s2)‖² by Parseval.
  template <class Team>
  GPUSIGN_HD static double apply_basis(const Team& team, const SigningKey<P>& key, Shared& t,
                                       const Shared& parked) {
    double sum = 0;
    const auto read = [&](int p) {
      const Complex r1 = parked[p];
      const Complex r0 = t[p] - r1 * key.root_l[p];
      const Complex s2 = (r0 * key.f[p] + r1 * key.big_f[p]) * -1.0;
      sum += squared_norm(r0 * key.g[p] + r1 * key.big_g[p]) + squared_norm(s2);
      return s2;
    };
    for_own_places<kSize, 4>(team, read, [&](int p, Complex s2) { t[p] = s2; });
    return team_sum(team, sum) * (1.0 / kSize);
  }
};

}  // namespace gpusign::falcon
