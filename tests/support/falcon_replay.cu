#include "gpu/device/cuda_launcher.cuh"
#include "tests/support/falcon_replay.h"

namespace gpusign::test {

ReplayKernels cuda_replay_kernels() { return make_replay_kernels<CudaLauncher>(); }

}  // namespace gpusign::test
