// Hawk's kernels on emulated warps, and its signer with the randomness given.
#pragma once

#include "gpu/kernel/kernel.h"

namespace gpusign::test {

Kernels emulated_hawk_kernels(int degree);

// What the wave points at in place of the run's secret.
struct HawkRandomness {
  std::array<std::array<uint64_t, 8>, 2> words;  // for the salt, and for the sampler
  uint32_t attempt;                              // counted from 0
};

// Each takes the place of the signing routine's `run`.
using HawkReplay = void (*)(Queue, const Wave&);
HawkReplay host_hawk_replay(int degree);
HawkReplay emulated_hawk_replay(int degree);
HawkReplay cuda_hawk_replay(int degree);

}  // namespace gpusign::test
