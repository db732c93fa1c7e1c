#include "tests/support/emulated_xmss.h"

#include "gpu/schemes/xmss/kernels.h"
#include "tests/support/emulated_warp.h"

namespace gpusign::test {

Kernels emulated_xmss(int height) {
  return height == 10 ? xmss::make_kernels<10, EmulatedLauncher>()
                      : xmss::make_kernels<16, EmulatedLauncher>();
}

}  // namespace gpusign::test
