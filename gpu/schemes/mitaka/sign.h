// Mitaka's hybrid sampler (Espitau et al., Eurocrypt 2022): for each row of the basis, continuous
// noise and then n independent integer draws. `Draws` is Randomness, except where a test replays
// another implementation's.
#pragma once

#include "gpu/schemes/mitaka/randomness.h"
#include "gpu/schemes/mitaka/signing_key.h"

namespace gpusign::mitaka {

template <class P>
struct alignas(128) SignScratch {
  Spectrum<P> c;
  Spectrum<P> z2;
  falcon::ShortPolynomial<P> point;
  falcon::ShortPolynomial<P> s2;  // u, under the name that Falcon's encoder reads
  falcon::Salt salt;
};

// Samples a short (u, w) with w + uh = c, for the target (0, c), in one spectrum of shared memory.
template <class P, class Draws>
struct HybridSampler {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;
  using Shared = Spectrum<P>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index, Shared& t) {
    const auto& key = in_main_memory<SigningKey<P>>(wave.tasks[index].key);
    SignScratch<P>& scratch = static_cast<SignScratch<P>*>(wave.scratch)[index];
    const Draws draws(wave, index);

    to_spectrum(team, scratch.point, P::kLogDegree, t.data());
    GPUSIGN_UNROLL(1)
    for (int row = 1; row >= 0; --row) {
      if (row == 1) {
        centre_of_z2(team, key, t, scratch);
      } else {
        centre_of_z1(team, key, t, scratch);
      }
      perturb(team, key, draws, row, t);
      inverse_fft(team, t.data(), kSize);
      draws.sample_integers(team, row, t.data());
      fft(team, t.data(), kSize);
    }
    const double norm = apply_basis(team, key, t, scratch);
    round_to_polynomial(team, t.data(), scratch.s2);
    if (team.lane() == 0) {
      wave.outcomes[index] = {falcon::is_short<P>(norm) ? Result::kUnfinished : Result::kRetry, 0};
    }
  }

 private:
  static constexpr int kSize = P::kSpectrumSize;

  // Replaces c in t by the centre of z2, which is cf/q.
  template <class Team>
  GPUSIGN_HD static void centre_of_z2(const Team& team, const SigningKey<P>& key, Shared& t,
                                      SignScratch<P>& scratch) {
    const auto read = [&](int p) { return key.f[p]; };
    for_own_places<kSize, 4>(team, read, [&](int p, Complex f) {
      scratch.c[p] = t[p];
      t[p] = t[p] * (1.0 / kQ) * f;
    });
  }

  // Replaces z2 in t by the centre of z1, which is c·g*/D - L·z2.
  template <class Team>
  GPUSIGN_HD static void centre_of_z1(const Team& team, const SigningKey<P>& key, Shared& t,
                                      SignScratch<P>& scratch) {
    const auto read = [&](int p) {
      return scratch.c[p] * key.projection[p] - t[p] * key.root_l[p];
    };
    for_own_places<kSize, 4>(team, read, [&](int p, Complex centre) {
      scratch.z2[p] = t[p];
      t[p] = centre;
    });
  }

  // Subtracts the row's continuous Gaussian, σ1·e1 or σ2·e2, from the centre in t.
  template <class Team>
  GPUSIGN_HD static void perturb(const Team& team, const SigningKey<P>& key, const Draws& draws,
                                 int row, Shared& t) {
    GPUSIGN_UNROLL(1)
    for (int low = team.lane(); low < kSize / 2; low += Team::kSize) {
      const int high = low + kSize / 2;
      const std::array<double, 2> widths = {key.noise_widths[row][low],
                                            key.noise_widths[row][high]};
      const std::array<Complex, 2> noise = draws.noise(row, low);
      t[low] = t[low] - noise[0] * widths[0];
      t[high] = t[high] - noise[1] * widths[1];
    }
  }

  // Computes u = z1·f + z2·F and w = c - z1·g - z2·G. Replaces z1 in t by u, and returns ‖(u, w)‖²
  // by Parseval.
  template <class Team>
  GPUSIGN_HD static double apply_basis(const Team& team, const SigningKey<P>& key, Shared& t,
                                       const SignScratch<P>& scratch) {
    double sum = 0;
    const auto read = [&](int p) {
      const Complex z2 = scratch.z2[p];
      const Complex u = t[p] * key.f[p] + z2 * key.big_f[p];
      sum += squared_norm(u) + squared_norm(scratch.c[p] - t[p] * key.g[p] - z2 * key.big_g[p]);
      return u;
    };
    for_own_places<kSize, 2>(team, read, [&](int p, Complex u) { t[p] = u; });
    return team_sum(team, sum) * (1.0 / kSize);
  }
};

}  // namespace gpusign::mitaka
