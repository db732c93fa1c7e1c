// The order in which ML-DSA's kernels run, for any launcher.
#pragma once

#include <algorithm>

#include "gpu/schemes/ml_dsa/rounds.h"
#include "gpu/schemes/ml_dsa/verify.h"

namespace gpusign::ml_dsa {

template <class S, class Launcher>
void expand_matrices(Queue queue, const KeyWave& wave) {
  const uint32_t entries = wave.count * ExpandA<S>::kEntries;
  Launcher::template launch<ExpandA<S>>(queue, wave, (entries - 1) / Launcher::kWarpSize + 1);
}

template <class P, class Launcher>
void expand_public_keys(Queue queue, const KeyWave& wave) {
  using S = typename P::Shape;
  expand_matrices<S, Launcher>(queue, wave);
  Launcher::template launch<TransformPublicKey<S>>(queue, wave, wave.count);
  Launcher::template launch<HashPublicKey<S>>(queue, wave, wave.count);
}

template <class P, class Launcher>
void expand_secret_keys(Queue queue, const KeyWave& wave) {
  using S = typename P::Shape;
  expand_matrices<S, Launcher>(queue, wave);
  Launcher::template launch<TransformSecretKey<P>>(queue, wave, wave.count);
  Launcher::template launch<FinishSecretKey<P>>(queue, wave, wave.count);
}

template <class P, class Launcher, class Key, bool kSelfCheck = false>
void launch_verification(Queue queue, const Wave& wave) {
  using S = typename P::Shape;
  Launcher::template launch<Unpack<P, Key, kSelfCheck>>(queue, wave, wave.count);
  Launcher::template launch<RecoverCommitment<S, Key>>(queue, wave, wave.count);
  Launcher::template launch<CheckCommitment<S>>(queue, wave, wave.count);
}

template <class P, class Launcher, class Coins>
void launch_signing(Queue queue, const Wave& wave) {
  Rounds<typename P::Shape, Launcher>(queue, wave).template run<DeriveSeeds<P, Coins>>();
  // The self-check starts again from the encoded bytes and the message, over the spent scratch.
  launch_verification<P, Launcher, ExpandedKey<typename P::Shape>, true>(queue, wave);
}

template <class P, class Launcher, class Coins = StreamCoins>
constexpr Routine make_signing_routine() {
  using S = typename P::Shape;
  using R = Rounds<S, Launcher>;
  return {sizeof(SigningKey<S>), std::max(R::kTaskBytes, sizeof(VerifyScratch<S>)), R::kWaveBytes,
          expand_secret_keys<P, Launcher>, launch_signing<P, Launcher, Coins>};
}

template <class P, class Launcher>
constexpr Kernels make_kernels() {
  using S = typename P::Shape;
  return {
      make_signing_routine<P, Launcher>(),
      {sizeof(VerifyingKey<S>), sizeof(VerifyScratch<S>), 0, expand_public_keys<P, Launcher>,
       launch_verification<P, Launcher, ExpandedKey<S>>},
      {0, sizeof(VerifyScratch<S>), 0, nullptr, launch_verification<P, Launcher, EncodedKey<S>>}};
}

template <class P>
const Kernels* cuda_kernels();

}  // namespace gpusign::ml_dsa
