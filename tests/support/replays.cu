#include "gpu/kernel/cuda_launcher.cuh"
#include "tests/support/falcon_replay.h"
#include "tests/support/hawk_replay.h"
#include "tests/support/mitaka_replay.h"
#include "tests/support/ml_dsa_replay.h"

namespace gpusign::test {

ReplayKernels cuda_replay_kernels() { return make_replay_kernels<CudaLauncher>(); }

MlDsaReplays cuda_ml_dsa_replays() { return make_ml_dsa_replays<CudaLauncher>(); }

MitakaReplay cuda_mitaka_replay(int degree) {
  return degree == 512 ? make_mitaka_replay<mitaka::Mitaka512, CudaLauncher>()
                       : make_mitaka_replay<mitaka::Mitaka1024, CudaLauncher>();
}

HawkReplay cuda_hawk_replay(int degree) { return hawk_replay<CudaLauncher>(degree); }

}  // namespace gpusign::test
