#include "gpu/kernel/cuda_launcher.cuh"
#include "gpu/schemes/mitaka/kernels.h"

namespace gpusign::mitaka {

template <class P>
const Kernels* cuda_kernels() {
  static const Kernels kernels = make_kernels<P, CudaLauncher>();
  return &kernels;
}

template const Kernels* cuda_kernels<Mitaka512>();
template const Kernels* cuda_kernels<Mitaka1024>();
template const Kernels* cuda_kernels<Antrag512>();
template const Kernels* cuda_kernels<Antrag1024>();

}  // namespace gpusign::mitaka
