// The order in which Falcon's kernels run, for any launcher.
#pragma once

#include <algorithm>

#include "gpu/base/instruction_set.h"
#include "gpu/schemes/falcon/sign.h"

namespace gpusign::falcon {

template <class P, class Launcher, class Coins>
void launch_signing(Queue queue, const Wave& wave) {
  using Draw = DrawCandidates<P, Coins>;
  Launcher::template launch<HashMessage<SignScratch<P>, Coins>>(queue, wave, wave.count);
  Launcher::template launch<Draw>(queue, wave, wave.count * Draw::kDrawsInTask);
  using Sample = FfSampling<P, Coins>;
  constexpr uint32_t kInWarp = std::max(Launcher::kWarpSize / Sample::kLanes, 1U);
  const uint32_t teams = (wave.count + kInWarp - 1) / kInWarp * kInWarp;
  Launcher::template launch<SetTarget<P>>(queue, wave, teams);
  Launcher::template launch<Sample>(queue, wave, wave.count);
  Launcher::template launch<ApplyBasis<P>>(queue, wave, wave.count);
  launch_encoding<P, Launcher, SignScratch<P>>(queue, wave);
}

template <class P, class Launcher, class Coins = StreamCoins>
constexpr Kernels make_kernels() {
  return {{sizeof(SigningKey<P>), sizeof(SignScratch<P>), 0,
           launch_expansion<Launcher, ExpandSigningKey<P, SigningKey<P>>>,
           launch_signing<P, Launcher, Coins>},
          make_verifying_routine<P, Launcher>()};
}

template <class P>
const Kernels* cuda_kernels();

template <class P, InstructionSet kSet>
const Kernels* vector_kernels();

}  // namespace gpusign::falcon
