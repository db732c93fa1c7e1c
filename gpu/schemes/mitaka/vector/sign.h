// The hybrid sampler with a signature in each lane. It follows HybridSampler step for step.
// `Draws` is GroupRandomness, except where a test replays another implementation's.
#pragma once

#include "gpu/schemes/mitaka/signing_key.h"
#include "gpu/schemes/mitaka/vector/randomness.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::mitaka::inline HWY_NAMESPACE {

template <class P, class Draws = GroupRandomness<P>>
struct GroupSampler {
  struct Workspace {
    falcon::Spectra<P> t;
    falcon::Spectra<P> c;
    falcon::Spectra<P> z2;
    typename Draws::Workspace draws;
  };

  static falcon::Sampled run(const Wave& group, Workspace& workspace) {
    auto& [t, c, z2, for_draws] = workspace;
    const Keys key(group);
    Draws draws(group, for_draws);
    for (int p = 0; p < kSize; ++p) {
      c[p] = t[p];
      t[p] = t[p] * (1.0 / kQ) * key[key->f[p]];
    }
    uint32_t ran_out = sample_row(key, draws, 1, t.data());
    for (int p = 0; p < kSize; ++p) {
      z2[p] = t[p];
      t[p] = c[p] * key[key->projection[p]] - t[p] * key[key->root_l[p]];
    }
    ran_out |= sample_row(key, draws, 0, t.data());

    Reals sum = splat(0.0);
    for (int p = 0; p < kSize; ++p) {
      const Complexes w = c[p] - t[p] * key[key->g[p]] - z2[p] * key[key->big_g[p]];
      t[p] = t[p] * key[key->f[p]] + z2[p] * key[key->big_f[p]];
      sum += squared_norm(t[p]) + squared_norm(w);
    }
    return {sum * splat(1.0 / kSize), ran_out};
  }

 private:
  static constexpr int kSize = P::kSpectrumSize;
  using Keys = falcon::GroupKeys<SigningKey<P>>;

  // Replaces the spectrum of a centre by that of the integers drawn around it.
  HWY_NOINLINE static uint32_t sample_row(const Keys& key, Draws& draws, int row, Complexes* t) {
    draws.for_each_noise(row, [&](int p, Complexes noise) HWY_ATTR {
      t[p] = t[p] - noise * key[key->noise_widths[row][p]];
    });
    inverse_fft(t, kSize);
    const uint32_t ran_out = draws.sample_integers(row, t);
    fft(t, kSize);
    return ran_out;
  }
};

}  // namespace gpusign::mitaka::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
