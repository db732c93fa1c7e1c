// ML-DSA's signing kernels with their randomness given, as hedged known answers need.
#pragma once

#include <map>
#include <string>

#include "gpu/schemes/ml_dsa/kernels.h"

namespace gpusign::test {

// In place of the run's secret, the wave points at the one block that a signature draws.
class GivenCoins {
 public:
  GPUSIGN_HD GivenCoins(const ChaChaKey* secret, uint64_t /*stream*/) : block_(secret) {}
  [[nodiscard]] GPUSIGN_HD ChaChaBlock block(uint32_t /*purpose*/, uint32_t /*counter*/) const {
    return load_aligned<ChaChaBlock>(block_);
  }

 private:
  const void* block_;
};

using MlDsaReplays = std::map<std::string, Routine>;

template <class Launcher>
MlDsaReplays make_ml_dsa_replays() {
  using namespace ml_dsa;
  return {{"ml-dsa-44", make_signing_routine<MlDsa44, Launcher, GivenCoins>()},
          {"ml-dsa-65", make_signing_routine<MlDsa65, Launcher, GivenCoins>()},
          {"ml-dsa-87", make_signing_routine<MlDsa87, Launcher, GivenCoins>()},
          {"dilithium2", make_signing_routine<Dilithium2, Launcher, GivenCoins>()},
          {"dilithium3", make_signing_routine<Dilithium3, Launcher, GivenCoins>()},
          {"dilithium5", make_signing_routine<Dilithium5, Launcher, GivenCoins>()}};
}

MlDsaReplays cuda_ml_dsa_replays();

}  // namespace gpusign::test
