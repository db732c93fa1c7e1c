#include "gpu/kernel/cuda_launcher.cuh"
#include "gpu/schemes/falcon/kernels.h"

namespace gpusign::falcon {

template <class P>
const Kernels* cuda_kernels() {
  static const Kernels kernels = make_kernels<P, CudaLauncher>();
  return &kernels;
}

template const Kernels* cuda_kernels<Falcon512>();
template const Kernels* cuda_kernels<Falcon1024>();

}  // namespace gpusign::falcon
