#include "gpu/schemes/mitaka/kernels.h"

#include "gpu/schemes/mitaka/vector/sign.h"

namespace gpusign::mitaka {

template <class P, InstructionSet kSet>
const Kernels* vector_kernels() {
  return &falcon::kKernels<P, SigningKey<P>, GroupSampler<P>>;
}

template const Kernels* vector_kernels<Mitaka512, kThisSet>();
template const Kernels* vector_kernels<Mitaka1024, kThisSet>();
template const Kernels* vector_kernels<Antrag512, kThisSet>();
template const Kernels* vector_kernels<Antrag1024, kThisSet>();

}  // namespace gpusign::mitaka
