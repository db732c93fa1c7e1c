#include "gpu/kernel/cuda_launcher.cuh"
#include "gpu/schemes/classical/kernels.h"

namespace gpusign::classical {

template <class P>
const Kernels* cuda_kernels() {
  static const Kernels kernels = make_kernels<P, CudaLauncher>();
  return &kernels;
}

template const Kernels* cuda_kernels<P256>();
template const Kernels* cuda_kernels<P384>();
template const Kernels* cuda_kernels<Rsa2048>();
template const Kernels* cuda_kernels<Rsa3072>();
template const Kernels* cuda_kernels<Rsa4096>();

}  // namespace gpusign::classical
