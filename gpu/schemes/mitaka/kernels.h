// The order in which Mitaka's kernels run, for any launcher. All but the sampler are Falcon's.
#pragma once

#include "gpu/base/instruction_set.h"
#include "gpu/schemes/mitaka/sign.h"

namespace gpusign::mitaka {

template <class P, class Launcher>
void launch_signing(Queue queue, const Wave& wave) {
  using Scratch = SignScratch<P>;
  Launcher::template launch<falcon::HashMessage<Scratch, StreamCoins>>(queue, wave, wave.count);
  Launcher::template launch<HybridSampler<P, Randomness<P>>>(queue, wave, wave.count);
  falcon::launch_encoding<P, Launcher, Scratch>(queue, wave);
}

template <class P, class Launcher>
constexpr Kernels make_kernels() {
  return {{sizeof(SigningKey<P>), sizeof(SignScratch<P>), 0,
           launch_expansion<Launcher, falcon::ExpandSigningKey<P, SigningKey<P>>>,
           launch_signing<P, Launcher>},
          falcon::make_verifying_routine<P, Launcher>()};
}

template <class P>
const Kernels* cuda_kernels();

template <class P, InstructionSet kSet>
const Kernels* vector_kernels();

}  // namespace gpusign::mitaka
