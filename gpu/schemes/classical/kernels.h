// The order in which the kernels of ECDSA and RSA run, for any launcher. They only verify.
#pragma once

#include "gpu/schemes/classical/ecdsa.h"
#include "gpu/schemes/classical/rsa.h"

namespace gpusign::classical {

template <class Tables, class Launcher>
void build_tables(Queue queue, const KeyWave& wave) {
  Launcher::template launch<BuildRow<Tables>>(queue, wave, wave.count * BuildRow<Tables>::kPerKey);
}

template <class Tables, class Launcher>
void launch_ecdsa(Queue queue, const Wave& wave) {
  using C = typename Tables::Curve;
  const uint32_t groups = (wave.count - 1) / InvertScalars<C>::kGroup + 1;
  Launcher::template launch<UnpackEcdsa<C>>(queue, wave, wave.count);
  Launcher::template launch<InvertScalars<C>>(queue, wave, groups);
  Launcher::template launch<CheckPoint<Tables>>(queue, wave, wave.count);
}

template <class Tables, class Launcher>
constexpr Routine make_ecdsa_routine(uint32_t least_uses = 0) {
  return {.key_bytes = sizeof(Tables),
          .task_bytes = sizeof(EcdsaScratch<typename Tables::Curve>),
          .wave_bytes = 0,
          .expand = build_tables<Tables, Launcher>,
          .run = launch_ecdsa<Tables, Launcher>,
          .least_uses = least_uses};
}

template <class R, class Launcher>
void launch_rsa(Queue queue, const Wave& wave) {
  Launcher::template launch<Exponentiate<R>>(queue, wave, wave.count);
  Launcher::template launch<CheckPadding<R>>(queue, wave, wave.count);
}

// P is a curve, or a class of RSA moduli.
template <class P, class Launcher>
constexpr Kernels make_kernels() {
  if constexpr (requires { P::kBits; }) {
    return {.verify = {sizeof(ExpandedRsaKey<P>), sizeof(RsaScratch<P>), 0,
                       launch_expansion<Launcher, ExpandRsaKey<P>>, launch_rsa<P, Launcher>}};
  } else {
    return {.verify = make_ecdsa_routine<SmallTables<P>, Launcher>(),
            .verify_busy = make_ecdsa_routine<LargeTables<P>, Launcher>(kUsesForLargeTables)};
  }
}

template <class P>
const Kernels* cuda_kernels();

}  // namespace gpusign::classical
