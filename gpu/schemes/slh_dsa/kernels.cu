#include "gpu/kernel/cuda_launcher.cuh"
#include "gpu/schemes/slh_dsa/kernels.h"

namespace gpusign::slh_dsa {
namespace {

template <size_t... kSets>
std::array<Kernels, kSetCount> make_all(std::index_sequence<kSets...> /*sets*/) {
  return {make_kernels<kSets, CudaLauncher>()...};
}

}  // namespace

const Kernels* cuda_kernels(size_t set) {
  static const auto all = make_all(std::make_index_sequence<kSetCount>());
  return &all.at(set);
}

}  // namespace gpusign::slh_dsa
