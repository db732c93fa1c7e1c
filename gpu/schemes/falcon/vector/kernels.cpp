#include "gpu/schemes/falcon/kernels.h"

#include "gpu/schemes/falcon/vector/sign.h"

namespace gpusign::falcon {

template <class P, InstructionSet kSet>
const Kernels* vector_kernels() {
  return &kKernels<P, SigningKey<P>, GroupSampler<P>>;
}

template const Kernels* vector_kernels<Falcon512, kThisSet>();
template const Kernels* vector_kernels<Falcon1024, kThisSet>();

}  // namespace gpusign::falcon
