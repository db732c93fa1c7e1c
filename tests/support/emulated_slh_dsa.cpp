#include "tests/support/emulated_slh_dsa.h"

#include "gpu/schemes/slh_dsa/kernels.h"
#include "tests/support/emulated_warp.h"

namespace gpusign::test {
namespace {

template <size_t... kSets>
constexpr std::array<Kernels, slh_dsa::kSetCount> make_all(std::index_sequence<kSets...> /*sets*/) {
  return {slh_dsa::make_kernels<kSets, EmulatedLauncher>()...};
}

}  // namespace

const Kernels* emulated_slh_dsa(const Scheme& scheme) {
  static constexpr auto kAll = make_all(std::make_index_sequence<slh_dsa::kSetCount>());
  const Algorithm* first = find_algorithm("slh-dsa-sha2-128s");
  for (size_t set = 0; set < kAll.size(); ++set) {
    if (first[set].scheme == &scheme) return &kAll[set];
  }
  return nullptr;
}

}  // namespace gpusign::test
