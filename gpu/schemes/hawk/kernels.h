// The order in which Hawk's kernels run, for any launcher.
#pragma once

#include "gpu/schemes/hawk/sign.h"

namespace gpusign::hawk {

// All of an attempt that comes after its randomness is drawn.
template <class P, class Launcher>
void launch_sampling(Queue queue, const Wave& wave) {
  Launcher::template launch<DrawRanks<P>>(queue, wave, wave.count);
  Launcher::template launch<FinishSignature<P>>(queue, wave, wave.count);
  // The self-check starts again from the encoded bytes and the message (or its digest), over
  // the spent scratch.
  static_assert(sizeof(Target<P>) <= sizeof(SignScratch<P>));
  launch_verification<P, Launcher>(queue, {wave, true});
}

template <class P, class Launcher, class Coins>
void launch_signing(Queue queue, const Wave& wave) {
  Launcher::template launch<HashMessage<P, Coins>>(queue, wave, wave.count);
  launch_sampling<P, Launcher>(queue, wave);
}

template <class P, class Launcher>
constexpr Kernels make_kernels() {
  return {{sizeof(SigningKey<P>), sizeof(SignScratch<P>), 0, launch_secret_expansion<P, Launcher>,
           launch_signing<P, Launcher, AttemptCoins>},
          {sizeof(VerifyingKey<P>), sizeof(Target<P>), 0,
           [](Queue queue, const KeyWave& wave) {
             launch_public_expansion<P, Launcher>(queue, {wave, 0});
           },
           [](Queue queue, const Wave& wave) {
             launch_verification<P, Launcher>(queue, {wave, false});
           }}};
}

template <class P>
const Kernels* cuda_kernels();

}  // namespace gpusign::hawk
