#pragma once

#include "gpu/kernel/scheme.h"

namespace gpusign::test {

// Null for another family's scheme.
const Kernels* emulated_slh_dsa(const Scheme& scheme);

}  // namespace gpusign::test
