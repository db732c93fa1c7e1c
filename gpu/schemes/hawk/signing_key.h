// A secret key as the signer needs it. The host has already checked it and attached its public key.
#pragma once

#include "gpu/math/ntt12289.h"
#include "gpu/schemes/hawk/verifying_key.h"

namespace gpusign::hawk {

template <class P>
struct SigningKey {
  VerifyingKey<P> verifying;  // for the self-check
  KgSeed<P> seed;
  std::array<std::array<Parities<P>, 2>, 2> basis;        // (f, F) and (g, G), modulo 2
  std::array<std::array<int16_t, P::kDegree>, 2> values;  // NTT(f)/n and NTT(g)/n, centred
  Words<P::kPublicKeyBytes / 8> public_key;  // Last, where Scheme::recover_public_key puts it.
};

template <class P>
using SmallPolynomials = std::array<mod12289::Polynomial<P::kLogDegree>, 2>;

// The NTT modulo 12289, out of line so that the host has one copy of its code.
template <int kLogDegree, class Team>
GPUSIGN_HD_LARGE void small_ntt(const Team& team, mod12289::Polynomial<kLogDegree>& a) {
  ntt(team, a);
}

// DecodePrivate and Regeneratefg (Algorithm 15, steps 1 and 2), and the transforms of f and g. It
// runs after ExpandVerifyingKey, whose outcome stands.
template <class P>
struct ExpandSecretKey {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;
  struct alignas(8) Shared {
    SmallPolynomials<P> f_and_g;
  };

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const KeyWave& wave, uint32_t index,
                             Shared& shared) {
    if (wave.outcomes[index].result != Result::kAccepted) return;
    const KeyTask task = wave.tasks[index];
    auto& key = *static_cast<SigningKey<P>*>(task.expanded);
    const auto seed = load_aligned<KgSeed<P>>(task.encoded);
    if (team.lane() == 0) key.seed = seed;
    GPUSIGN_UNROLL(1)
    for (int instance = team.lane(); instance < kInstances; instance += Team::kSize) {
      regenerate_fg<P>(seed, instance, [&](int i, int32_t coefficient) {
        shared.f_and_g[i >> P::kLogDegree][i & (P::kDegree - 1)] = coefficient;
      });
    }
    team.sync();

    GPUSIGN_UNROLL(1)
    for (int row = 0; row < 2; ++row) {
      auto& small = shared.f_and_g[row];
      const uint8_t* big =
          task.encoded + (row == 0 ? offsetof(SecretKey<P>, big_f) : offsetof(SecretKey<P>, big_g));
      GPUSIGN_UNROLL(1)
      for (int word = team.lane(); word < P::kParityWords; word += Team::kSize) {
        uint32_t parities = 0;
        GPUSIGN_UNROLL(1)
        for (int bit = 0; bit < 32; ++bit) parities |= (small[32 * word + bit] & 1U) << bit;
        key.basis[row][0][word] = parities;
        key.basis[row][1][word] = load_aligned<uint32_t>(big + 4 * word);
      }
      small_ntt(team, small);
      GPUSIGN_UNROLL(1)
      for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
        key.values[row][i] = static_cast<int16_t>(
            mod12289::centre(small[i] * mod12289::inverse_degree(P::kLogDegree)));
      }
    }

    if (task.public_key == nullptr) return;
    for (int i = team.lane(); i < P::kPublicKeyBytes / 8; i += Team::kSize) {
      store_aligned(task.public_key + 8 * i, key.public_key[i]);
    }
  }
};

template <class P, class Launcher>
void launch_secret_expansion(Queue queue, const KeyWave& wave) {
  constexpr size_t kAttachedAt = offsetof(SigningKey<P>, public_key);
  static_assert(kAttachedAt + P::kPublicKeyBytes == sizeof(SigningKey<P>));
  launch_public_expansion<P, Launcher>(queue, {wave, kAttachedAt});
  Launcher::template launch<ExpandSecretKey<P>>(queue, wave, wave.count);
}

}  // namespace gpusign::hawk
