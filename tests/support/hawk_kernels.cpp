#include "tests/support/emulated_warp.h"
#include "tests/support/hawk_replay.h"

namespace gpusign::test {

Kernels emulated_hawk_kernels(int degree) {
  return degree == 512 ? hawk::make_kernels<hawk::Hawk512, EmulatedLauncher>()
                       : hawk::make_kernels<hawk::Hawk1024, EmulatedLauncher>();
}

HawkReplay host_hawk_replay(int degree) { return hawk_replay<HostLauncher>(degree); }

HawkReplay emulated_hawk_replay(int degree) { return hawk_replay<EmulatedLauncher>(degree); }

}  // namespace gpusign::test
