#include "tests/support/emulated_classical.h"

#include <map>

#include "gpu/schemes/classical/classical.h"
#include "gpu/schemes/classical/kernels.h"
#include "tests/support/emulated_warp.h"

namespace gpusign::test {

const Kernels* emulated_classical(const Scheme& scheme) {
  using namespace classical;
  static const std::map<const Scheme*, Kernels> table = {
      {verifier_of(kP256)->scheme, make_kernels<P256, EmulatedLauncher>()},
      {verifier_of(kP384)->scheme, make_kernels<P384, EmulatedLauncher>()},
      {verifier_of(kRsa2048)->scheme, make_kernels<Rsa2048, EmulatedLauncher>()},
      {verifier_of(kRsa3072)->scheme, make_kernels<Rsa3072, EmulatedLauncher>()},
      {verifier_of(kRsa4096)->scheme, make_kernels<Rsa4096, EmulatedLauncher>()}};
  const auto found = table.find(&scheme);
  return found != table.end() ? &found->second : nullptr;
}

}  // namespace gpusign::test
