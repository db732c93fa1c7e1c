// Expands an encoded secret key into what signing needs, and refuses one that could leak.
#pragma once

#include <cmath>

#include "gpu/math/fft.h"
#include "gpu/math/gaussian.h"
#include "gpu/schemes/falcon/verify.h"

namespace gpusign::falcon {

template <class P>
using Spectrum = std::array<Complex, P::kSpectrumSize>;

// The ffLDL tree lies flat. The root's children own places [0, n/2) and [n/2, n); a node with 2H
// places from `at` gives the lower H to child 0 and the upper H to child 1.
// Below the root the Gram matrix comes from splitting a real spectrum D, so L is a real multiple
// of the FFT root ζ, and only that multiple, the slope, is kept.
template <class P>
struct SigningKey {
  VerifyingKey<P> verifying;  // First, so that the self-check can use this key as it is.
  Spectrum<P> f;
  Spectrum<P> g;
  Spectrum<P> big_f;
  Spectrum<P> big_g;
  Spectrum<P> root_l;
  std::array<std::array<double, P::kSpectrumSize>, P::kLogDegree - 1> slopes;  // [log H][at/2 + p]
  std::array<double, P::kDegree> inverse_widths;  // 1/σ′ of each leaf
};

// Each check is folded into one flag with no branch; only the final answer is public.
template <class P>
struct ExpandSigningKey {
  using Polynomial = mod12289::Polynomial<P::kLogDegree>;
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;
  struct Shared {
    Polynomial h;
    Polynomial big_g;
    union {  // one after another
      Polynomial f;
      Spectrum<P> spectrum;
      std::array<double, P::kDegree> diagonal;
    };
  };

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const KeyWave& wave, uint32_t index,
                             Shared& shared) {
    const KeyTask task = wave.tasks[index];
    const EncodedSecretKey<P> encoded(task.encoded);
    auto& key = *static_cast<SigningKey<P>*>(task.expanded);

    bool bad = task.encoded[0] != P::kSecretKeyHeader;
    bad |= !complete_basis(team, encoded, shared, key);
    transform(team, encoded.f, shared.spectrum, key.f);
    transform(team, encoded.g, shared.spectrum, key.g);
    transform(team, encoded.big_f, shared.spectrum, key.big_f);
    transform(team, shared.big_g, shared.spectrum, key.big_g);
    bad |= !decompose_root(team, key, shared.diagonal);
    bad |= !decompose_tree(team, key, shared.diagonal);
    bad = team.ballot(bad) != 0;

    if (team.lane() == 0) wave.outcomes[index] = {bad ? Result::kRejected : Result::kAccepted, 0};
    if (!bad && task.public_key != nullptr) {
      for (int i = team.lane(); i < P::kDegree; i += Team::kSize) shared.h[i] = key.verifying[i];
      unscaled_inverse_ntt(team, shared.h);
      encode_public_key<P>(team, shared.h, task.public_key);
    }
  }

 private:
  // h = g/f and G = hF, modulo q. Each lane answers for its own coefficients.
  template <class Team>
  GPUSIGN_HD static bool complete_basis(const Team& team, const EncodedSecretKey<P>& encoded,
                                        Shared& shared, SigningKey<P>& key) {
    using namespace mod12289;
    bool sound = true;
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      shared.f[i] = encoded.f[i];
      shared.h[i] = encoded.g[i];
      shared.big_g[i] = encoded.big_f[i];
      sound &= shared.f[i] != encoded.f.kForbidden;
      sound &= shared.h[i] != encoded.g.kForbidden;
      sound &= shared.big_g[i] != encoded.big_f.kForbidden;
    }
    ntt(team, shared.f);
    ntt(team, shared.h);
    ntt(team, shared.big_g);
    GPUSIGN_UNROLL(4)
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      const int32_t f = canonical(shared.f[i]);
      sound &= f != 0;
      const int16_t h = verifying_value<P>(reduce(shared.h[i] * invert(f)));
      key.verifying[i] = h;
      shared.big_g[i] = reduce(shared.big_g[i] * h);
    }
    unscaled_inverse_ntt(team, shared.big_g);
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      shared.big_g[i] = centre(shared.big_g[i]);
      sound &= magnitude_of(shared.big_g[i]) <= kMaxCompletion;
    }
    team.sync();
    return sound;
  }

  template <class Team, class Coefficients>
  GPUSIGN_HD static void transform(const Team& team, const Coefficients& coefficients,
                                   Spectrum<P>& work, Spectrum<P>& out) {
    to_spectrum(team, coefficients, P::kLogDegree, work.data());
    for (int p = team.lane(); p < P::kSpectrumSize; p += Team::kSize) out[p] = work[p];
    team.sync();
  }

  // Also tests fG - gF = q over the integers. It holds modulo q by construction, and a nonzero
  // multiple of q has some FFT value of at least q, far above any rounding.
  template <class Team>
  GPUSIGN_HD static bool decompose_root(const Team& team, SigningKey<P>& key,
                                        std::array<double, P::kDegree>& diagonal) {
    bool sound = true;
    for (int p = team.lane(); p < P::kSpectrumSize; p += Team::kSize) {
      const Complex f = key.f[p];
      const Complex g = key.g[p];
      const Complex big_f = key.big_f[p];
      const Complex big_g = key.big_g[p];
      sound &= squared_norm(f * big_g - g * big_f - Complex{kQ, 0}) < 1;
      const double first = squared_norm(f) + squared_norm(g);
      const double inverse = 1 / first;
      key.root_l[p] = (big_g * conjugate(g) + big_f * conjugate(f)) * inverse;
      diagonal[p] = first;
      // The determinant is q², which spares a subtraction that would cancel.
      diagonal[P::kSpectrumSize + p] = double{kQ} * kQ * inverse;
    }
    team.sync();
    return sound;
  }

  // One level at a time. For D(ζ) = a and D(-ζ) = b, the node's L is ζ(a - b)/(a + b), and its
  // children are made from (a + b)/2 and 2ab/(a + b).
  template <class Team>
  GPUSIGN_HD static bool decompose_tree(const Team& team, SigningKey<P>& key,
                                        std::array<double, P::kDegree>& diagonal) {
    for (int level = P::kLogDegree - 2; level >= 0; --level) {
      const int half = 1 << level;
      GPUSIGN_UNROLL(2)
      for (int pair = team.lane(); pair < P::kSpectrumSize; pair += Team::kSize) {
        const int low = lower_place(pair, half);
        const double a = diagonal[low];
        const double b = diagonal[low + half];
        const double inverse_sum = 1 / (a + b);
        key.slopes[level][pair] = (a - b) * inverse_sum;
        diagonal[low] = (a + b) * 0.5;
        diagonal[low + half] = 2 * a * b * inverse_sum;
      }
      team.sync();
    }
    bool sound = true;
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      const double inverse_width = sqrt(diagonal[i]) * P::kInverseSigma;
      key.inverse_widths[i] = inverse_width;
      sound &= inverse_width * P::kSigmaMin < 1;
      sound &= inverse_width * gaussian::kSigmaMax >= 1;
    }
    return sound;
  }
};

}  // namespace gpusign::falcon
