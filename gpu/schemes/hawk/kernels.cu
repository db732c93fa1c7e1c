#include "gpu/kernel/cuda_launcher.cuh"
#include "gpu/schemes/hawk/kernels.h"

namespace gpusign::hawk {

template <class P>
const Kernels* cuda_kernels() {
  static const Kernels kernels = make_kernels<P, CudaLauncher>();
  return &kernels;
}

template const Kernels* cuda_kernels<Hawk512>();
template const Kernels* cuda_kernels<Hawk1024>();

// Instantiated for the tests, which run them after randomness of their own.
template void launch_sampling<Hawk512, CudaLauncher>(Queue, const Wave&);
template void launch_sampling<Hawk1024, CudaLauncher>(Queue, const Wave&);

}  // namespace gpusign::hawk
