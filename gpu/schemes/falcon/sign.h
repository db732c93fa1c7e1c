// The sampling steps of Sign (Falcon, Algorithm 10), as four kernels. `Coins` is StreamCoins,
// except where a test replays another implementation's randomness.
#pragma once

#include <utility>

#include "gpu/math/pair_sampler.h"
#include "gpu/schemes/falcon/attempt.h"
#include "gpu/schemes/falcon/ff_sampling.h"

namespace gpusign::falcon {

enum Purpose : uint32_t { kForCandidates = kForSalt + 1, kForTails };

// The length of a list of SamplerZ candidates. There are two, for real and imaginary parts, and
// each serves n samples at 1.74 trials or fewer on average. Under one attempt in a million runs
// out, and starts again.
template <class P>
inline constexpr int kCandidatesInList = 2 * P::kDegree;

// Three ChaCha20 blocks make sixteen candidates.
inline constexpr int kCandidatesInDraw = 16;
inline constexpr int kBlocksInDraw = 3;

template <class P>
struct alignas(128) SignScratch {
  std::array<gaussian::Candidate, 2 * kCandidatesInList<P>> candidates;
  // The target (t0, t1), and after ffSampling its residuals: r0 + r1·L10 and r1, where r = t - z.
  Spectrum<P> t0;
  Spectrum<P> t1;
  ShortPolynomial<P> point;
  ShortPolynomial<P> s2;
  Salt salt;
};

template <class P>
GPUSIGN_HD SignScratch<P>& sign_scratch(const Wave& wave, uint32_t index) {
  return static_cast<SignScratch<P>*>(wave.scratch)[index];
}

// BaseSampler (Algorithm 12) for all of an attempt's candidates, ahead of ffSampling. It is
// launched with kDrawsInTask threads for each task.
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

// The low bits of a candidate's uniform number in BerExp, drawn only when its head does not decide.
template <class Coins>
struct Tails {
  GPUSIGN_HD uint64_t operator()(int candidate) const {
    return gaussian::tail_of(words_of(coins.block(kForTails, candidate))[0]);
  }
  Coins coins;
};

// A kernel in which a warp transforms one spectrum.
template <class P>
struct FftKernel {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;
  using Shared = Spectrum<P>;
};

// The task of team `index`. A spare team repeats the last task in its own scratch, keeping nothing.
GPUSIGN_HD uint32_t task_of_team(const Wave& wave, uint32_t index) {
  return index < wave.count ? index : wave.count - 1;
}

// Sign's target t = (-cF/q, cf/q), in the FFT domain. It runs for the sampler's spare teams too.
template <class P>
struct SetTarget : FftKernel<P> {
  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index, Spectrum<P>& c) {
    const uint32_t task = task_of_team(wave, index);
    const auto& key = in_main_memory<SigningKey<P>>(wave.tasks[task].key);
    SignScratch<P>& own = sign_scratch<P>(wave, index);
    to_spectrum(team, sign_scratch<P>(wave, task).point, P::kLogDegree, c.data());
    using Column = std::pair<Complex, Complex>;
    const auto read = [&](int p) { return Column{key.f[p], key.big_f[p]}; };
    for_own_places<P::kSpectrumSize, 4>(team, read, [&](int p, const Column& column) {
      const Complex point = c[p] * (1.0 / kQ);
      own.t1[p] = point * column.first;
      own.t0[p] = point * column.second * -1.0;
    });
  }
};

// ffSampling (Algorithm 11) from the root, as Algorithm 10 calls it in step 6. Eight lanes fill a
// row of banks, and four candidates at once settle 97% of samples. It is one long chain of
// dependent steps, so its speed is the number of warps that fit.
template <class P, class Coins>
struct FfSampling {
  static constexpr int kLanes = 8;
  static constexpr bool kSecret = true;
  static constexpr int kRegisters = 96;
  using Shared = Subtree;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index, Shared& subtree) {
    constexpr int kSize = P::kSpectrumSize;
    const uint32_t task = task_of_team(wave, index);
    const auto& key = in_main_memory<SigningKey<P>>(wave.tasks[task].key);
    SignScratch<P>& own = sign_scratch<P>(wave, index);
    gaussian::PairSampler<Team, Tails<Coins>, kCandidatesInList<P>> sampler(
        team, sign_scratch<P>(wave, task).candidates.data(),
        {Coins(wave.secret, wave.first_stream + task)});
    FfSampler<P, Team, decltype(sampler)> ff_sampler(team, key, sampler, subtree);

    GPUSIGN_UNROLL(1)
    for (int child = kSize; child >= 0; child -= kSize) {
      ff_sampler.template ff_sampling<kSize>((child == 0 ? own.t0 : own.t1).data(), child);
      if (child == 0) break;
      const auto read = [&](int p) { return own.t0[p] + own.t1[p] * key.root_l[p]; };
      for_own_places<kSize, 2>(team, read, [&](int p, Complex shifted) { own.t0[p] = shifted; });
    }
    const bool ran_out = sampler.ran_out();
    if (team.lane() == 0 && index == task) {
      wave.outcomes[index] = {ran_out ? Result::kRetry : Result::kUnfinished, 0};
    }
  }
};

// Sign's s = (t - z)·B, which is (s1, s2) = r0·(g, -f) + r1·(G, -F), and its norm by Parseval.
template <class P>
struct ApplyBasis : FftKernel<P> {
  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index, Spectrum<P>& s2) {
    const auto& key = in_main_memory<SigningKey<P>>(wave.tasks[index].key);
    SignScratch<P>& own = sign_scratch<P>(wave, index);
    double sum = 0;
    GPUSIGN_UNROLL(2)
    for (int p = team.lane(); p < P::kSpectrumSize; p += Team::kSize) {
      const Complex r1 = own.t1[p];
      const Complex r0 = own.t0[p] - r1 * key.root_l[p];
      const Complex second = (r0 * key.f[p] + r1 * key.big_f[p]) * -1.0;
      sum += squared_norm(r0 * key.g[p] + r1 * key.big_g[p]) + squared_norm(second);
      s2[p] = second;
    }
    const bool short_enough = is_short<P>(team_sum(team, sum) * (1.0 / P::kSpectrumSize));
    round_to_polynomial(team, s2.data(), own.s2);
    if (team.lane() == 0 && !short_enough) wave.outcomes[index].result = Result::kRetry;
  }
};

}  // namespace gpusign::falcon
