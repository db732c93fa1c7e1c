// The order in which Falcon's kernels run, for any launcher.
#pragma once

#include "gpu/schemes/falcon/sign.h"

namespace gpusign::falcon {

template <class Launcher, class Kernel>
void launch_expansion(Queue queue, const KeyWave& wave) {
  Launcher::template launch<Kernel>(queue, wave, wave.count);
}

template <class P, class Launcher, bool kSelfCheck>
void launch_verification(Queue queue, const Wave& wave) {
  Launcher::template launch<Unpack<P, kSelfCheck>>(queue, wave, wave.count);
  Launcher::template launch<CheckNorm<P>>(queue, wave, wave.count);
}

template <class P, class Launcher, class Coins>
void launch_signing(Queue queue, const Wave& wave) {
  using Draw = DrawCandidates<P, Coins>;
  Launcher::template launch<HashMessage<P, Coins>>(queue, wave, wave.count);
  Launcher::template launch<Draw>(queue, wave, wave.count * Draw::kDrawsInTask);
  Launcher::template launch<SampleShortVector<P, Coins>>(queue, wave, wave.count);
  Launcher::template launch<EncodeSignature<P>>(queue, wave, wave.count);
  // The self-check starts again from the encoded bytes and the message (or its digest), over
  // the spent scratch.
  static_assert(sizeof(VerifyScratch<P>) <= sizeof(SignScratch<P>));
  launch_verification<P, Launcher, true>(queue, wave);
}

template <class P, class Launcher, class Coins = StreamCoins>
constexpr Kernels make_kernels() {
  return {
      {sizeof(SigningKey<P>), sizeof(SignScratch<P>),
       launch_expansion<Launcher, ExpandSigningKey<P>>, launch_signing<P, Launcher, Coins>},
      {sizeof(VerifyingKey<P>), sizeof(VerifyScratch<P>),
       launch_expansion<Launcher, ExpandVerifyingKey<P>>, launch_verification<P, Launcher, false>}};
}

template <class P>
const Kernels* cuda_kernels();

}  // namespace gpusign::falcon
