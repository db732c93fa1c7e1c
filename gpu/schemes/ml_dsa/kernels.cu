#include "gpu/kernel/cuda_launcher.cuh"
#include "gpu/schemes/ml_dsa/kernels.h"

namespace gpusign::ml_dsa {

template <class P>
const Kernels* cuda_kernels() {
  static const Kernels kernels = make_kernels<P, CudaLauncher>();
  return &kernels;
}

template const Kernels* cuda_kernels<MlDsa44>();
template const Kernels* cuda_kernels<MlDsa65>();
template const Kernels* cuda_kernels<MlDsa87>();
template const Kernels* cuda_kernels<Dilithium2>();
template const Kernels* cuda_kernels<Dilithium3>();
template const Kernels* cuda_kernels<Dilithium5>();

}  // namespace gpusign::ml_dsa
