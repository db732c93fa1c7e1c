#pragma once

#include "gpu/kernel/kernel.h"

namespace gpusign::test {

// The GPU's kernels, one hash to a thread, for a tree of height 10 or 16.
Kernels emulated_xmss(int height);

}  // namespace gpusign::test
