// Hawk's signing kernels with their randomness given, as known answers need.
#pragma once

#include "gpu/kernel/host_launcher.h"
#include "gpu/schemes/hawk/kernels.h"
#include "tests/support/hawk_kernels.h"

// What follows the randomness is the engine's own compiled code.
namespace gpusign {
struct CudaLauncher;
extern template void hawk::launch_sampling<hawk::Hawk512, HostLauncher>(Queue, const Wave&);
extern template void hawk::launch_sampling<hawk::Hawk1024, HostLauncher>(Queue, const Wave&);
extern template void hawk::launch_sampling<hawk::Hawk512, CudaLauncher>(Queue, const Wave&);
extern template void hawk::launch_sampling<hawk::Hawk1024, CudaLauncher>(Queue, const Wave&);
}  // namespace gpusign

namespace gpusign::test {

class HawkReplayCoins {
 public:
  GPUSIGN_HD HawkReplayCoins(const ChaChaKey* secret, uint64_t /*stream*/)
      : given_(reinterpret_cast<const HawkRandomness*>(secret)) {}
  [[nodiscard]] GPUSIGN_HD hawk::Words<8> words(uint32_t step) const { return given_->words[step]; }
  [[nodiscard]] GPUSIGN_HD uint32_t counter(uint32_t step) const {
    return 2 * given_->attempt + step;
  }

 private:
  const HawkRandomness* given_;
};

template <class Launcher>
HawkReplay hawk_replay(int degree) {
  return degree == 512 ? hawk::launch_signing<hawk::Hawk512, Launcher, HawkReplayCoins>
                       : hawk::launch_signing<hawk::Hawk1024, Launcher, HawkReplayCoins>;
}

}  // namespace gpusign::test
