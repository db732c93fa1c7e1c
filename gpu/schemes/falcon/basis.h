// Expands an encoded secret key into an NTRU basis, for Falcon or Mitaka, or refuses it.
#pragma once

#include "gpu/math/fft.h"
#include "gpu/schemes/falcon/verify.h"

namespace gpusign::falcon {

template <class P>
using Spectrum = std::array<Complex, P::kSpectrumSize>;

// The part of a signing key that every sampler needs: the basis B = [[g, -f], [G, -F]] in the FFT
// domain, and the root of its LDL* decomposition.
template <class P>
struct Basis {
  VerifyingKey<P> verifying;  // First, so that the self-check can use this key as it is.
  Spectrum<P> f;
  Spectrum<P> g;
  Spectrum<P> big_f;
  Spectrum<P> big_g;
  Spectrum<P> root_l;  // The root's L10 = (Ff* + Gg*)/D, where D = ff* + gg*
};

// The root's D00 and D11, the squared lengths of the two Gram-Schmidt vectors: the spectrum of D,
// then that of q²/D.
template <class P>
using Diagonal = std::array<double, P::kDegree>;

// Decodes a secret key (section 3.11.5), recomputes G, and checks and expands the basis. `Key` is a
// Basis whose precompute(team, diagonal) adds what its sampler needs, and says whether the lane's
// share is safe to sign with. Each check is folded into one flag with no branch; only the final
// answer is public.
template <class P, class Key>
struct ExpandSigningKey {
  using Polynomial = mod12289::Polynomial<P::kLogDegree>;
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;
  struct Shared {
    Polynomial h;
    Polynomial big_g;
    union {  // Used one after another.
      Polynomial f;
      Spectrum<P> spectrum;
      Diagonal<P> diagonal;
    };
  };

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const KeyWave& wave, uint32_t index,
                             Shared& shared) {
    const KeyTask task = wave.tasks[index];
    const EncodedSecretKey<P> encoded(task.encoded);
    auto& key = *static_cast<Key*>(task.expanded);

    bool bad = task.encoded[0] != P::kSecretKeyHeader;
    bad |= !complete_basis(team, encoded, shared, key);
    transform(team, encoded.f, shared.spectrum, key.f);
    transform(team, encoded.g, shared.spectrum, key.g);
    transform(team, encoded.big_f, shared.spectrum, key.big_f);
    transform(team, shared.big_g, shared.spectrum, key.big_g);
    bad |= !ldl_of_root(team, key, shared.diagonal);
    bad |= !key.precompute(team, shared.diagonal);
    bad = made_public(team.ballot(bad) != 0, because::kKeyIsSound);
    if (!bad) make_public(&key.verifying, sizeof key.verifying, because::kPublicKey);

    if (team.lane() == 0) wave.outcomes[index] = {bad ? Result::kRejected : Result::kAccepted, 0};
    if (!bad && task.public_key != nullptr) {
      for (int i = team.lane(); i < P::kDegree; i += Team::kSize) shared.h[i] = key.verifying[i];
      unscaled_inverse_ntt(team, shared.h);
      encode_public_key<P>(team, shared.h, task.public_key);
    }
  }

 private:
  // Computes h = g/f (Algorithm 4, step 9) and G = hF, modulo q. Returns whether the lane's own
  // coefficients are sound.
  template <class Team>
  GPUSIGN_HD static bool complete_basis(const Team& team, const EncodedSecretKey<P>& encoded,
                                        Shared& shared, Basis<P>& key) {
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
      sound &= magnitude_of(shared.big_g[i]) <= kMaxBigCoefficient;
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

  // LDL* (Algorithm 8) of the basis's Gram matrix (Algorithm 4, step 4). It also tests fG - gF = q
  // over the integers. That holds modulo q by construction, and a nonzero multiple of q has some
  // FFT value of at least q, far above any rounding.
  template <class Team>
  GPUSIGN_HD static bool ldl_of_root(const Team& team, Basis<P>& key, Diagonal<P>& diagonal) {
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
};

}  // namespace gpusign::falcon
