// ffSampling (Falcon, Algorithm 11) below the root, with its levels fixed at compile time.
//
// The specification returns the lattice point z; this returns the residual t - z, which is all that
// the parent and the signature need. splitfft and mergefft are linear, so the order is the same,
// but it runs in place and its results stay small.
//
// Lane l holds the FFT values whose index is congruent to l. A node wider than the team therefore
// touches only the lane's own values and needs no barrier; a narrower one lives in registers,
// repeated across lanes.
#pragma once

#include <bit>
#include <utility>

#include "gpu/schemes/falcon/signing_key.h"

namespace gpusign::falcon {

// The size of the largest node that is sampled in shared memory. The few above it use main memory.
inline constexpr int kSubtreeSize = 128;
using Subtree = std::array<Complex, kSubtreeSize>;

template <class P, class Team, class Sampler>
class FfSampler {
 public:
  GPUSIGN_HD FfSampler(const Team& team, const SigningKey<P>& key, Sampler& sampler,
                       Subtree& subtree)
      : team_(team), key_(key), sampler_(sampler), subtree_(subtree) {
    GPUSIGN_UNROLL(5)
    for (int level = 0; level < kLaneLevels; ++level) {
      const int half = 1 << level;
      lane_roots_[level] = fft_roots()[half + team.lane() % half] * lane_sign(half);
    }
  }

  // Turns the target t[0 … kSize) into its residual, under the node that starts at place `at`.
  template <int kSize>
  GPUSIGN_HD_LARGE void ff_sampling(Complex* t, int at) {
    const int lane = team_.lane();
    if constexpr (kSize == Team::kSize) {
      if constexpr (Team::kSize > 1) sampler_.look_ahead();
      t[lane] = ff_sampling_in_lanes<kSize>(t[lane], at, key_.inverse_widths[at + lane]);
    } else {
      constexpr int kHalf = kSize / 2;
      const Complex* roots = &fft_roots()[kHalf];
      const double* slopes = &key_.slopes[level_of(kHalf)][at / 2];
      Complex* odd = t + kHalf;
      // Calls step(even, odd, p) for each of the lane's pairs.
      const auto update = [&](const auto& step) {
        const auto read = [&](int p) {
          std::pair<Complex, Complex> pair = {t[p], odd[p]};
          step(pair.first, pair.second, p);
          return pair;
        };
        constexpr int kGroup = kHalf > Team::kSize ? 2 : 1;
        for_own_places<kHalf, kGroup>(team_, read, [&](int p, const auto& pair) {
          t[p] = pair.first;
          odd[p] = pair.second;
        });
      };

      update([&](Complex& low, Complex& high, int p) { split(low, high, roots[p]); });
      GPUSIGN_UNROLL(1)  // One copy of the code serves both children.
      for (int child = kHalf; child >= 0; child -= kHalf) {
        enter<kHalf>(t + child, at + child);
        if (child == 0) break;
        update([&](Complex& even, Complex& twisted, int p) {
          twisted = twisted * roots[p];  // serves both L and the merge
          even = even + twisted * slopes[p];
        });
      }
      update([&](Complex& low, Complex& high, int p) {
        const Complex even = low - high * slopes[p];
        low = even + high;
        high = even - high;
      });
    }
  }

 private:
  template <int kSize>
  GPUSIGN_HD void enter(Complex* t, int at) {
    if constexpr (kSize == kSubtreeSize) {
      copy(t, subtree_.data());
      ff_sampling<kSize>(subtree_.data(), at);
      copy(subtree_.data(), t);
    } else {
      ff_sampling<kSize>(t, at);
    }
  }

  GPUSIGN_HD void copy(const Complex* from, Complex* to) const {
    for_own_places<kSubtreeSize, 4>(
        team_, [&](int p) { return from[p]; }, [&](int p, Complex value) { to[p] = value; });
  }

  static constexpr int level_of(int half) {
    return std::bit_width(static_cast<unsigned>(half)) - 1;
  }
  static constexpr int kLaneLevels = level_of(Team::kSize);

  [[nodiscard]] GPUSIGN_HD double lane_sign(int half) const {
    return (team_.lane() & half) == 0 ? 1.0 : -1.0;
  }

  // ff_sampling in registers, bit for bit, where each lane has place lane % kSize. A lane in the
  // upper half has the value at -ζ, so it negates root and slope and then does as its partner does.
  // `inverse_width` is the 1/σ′ of leaf `lane` within this team's block of leaves.
  template <int kSize>
  GPUSIGN_HD Complex ff_sampling_in_lanes(Complex t, int at, double inverse_width) {
    if constexpr (kSize == 1) {
      const double leaf = team_.shuffle(inverse_width, at & (Team::kSize - 1));
      return sampler_.residual(t, gaussian::Width(leaf, P::kSigmaMin));
    } else {
      constexpr int kHalf = kSize / 2;
      constexpr int kLevel = level_of(kHalf);
      const Complex root = lane_roots_[kLevel];
      const double slope = key_.slopes[kLevel][(at >> 1) + (team_.lane() & (kHalf - 1))];
      const int partner = team_.lane() ^ kHalf;
      Complex odd = {team_.shuffle(t.re, partner), team_.shuffle(t.im, partner)};
      split(t, odd, root);
      const Complex twisted = ff_sampling_in_lanes<kHalf>(odd, at + kHalf, inverse_width) * root;
      const Complex shift = twisted * lane_sign(kHalf) * slope;
      return ff_sampling_in_lanes<kHalf>(t + shift, at, inverse_width) - shift + twisted;
    }
  }

  Team team_;
  const SigningKey<P>& key_;
  Sampler& sampler_;
  Subtree& subtree_;
  std::array<Complex, kLaneLevels + 1> lane_roots_;
};

}  // namespace gpusign::falcon
