#include "gpu/kernel/cuda_launcher.cuh"
#include "gpu/schemes/xmss/kernels.h"

namespace gpusign::xmss {

template <int kHeight>
const Kernels* cuda_kernels() {
  static const Kernels kernels = make_kernels<kHeight, CudaLauncher>();
  return &kernels;
}

template const Kernels* cuda_kernels<10>();
template const Kernels* cuda_kernels<16>();

}  // namespace gpusign::xmss
