#pragma once

#include "gpu/kernel/scheme.h"

namespace gpusign::test {

// Null for a scheme other than ECDSA and RSA.
const Kernels* emulated_classical(const Scheme& scheme);

}  // namespace gpusign::test
