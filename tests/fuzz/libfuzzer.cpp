// libFuzzer's entry point. run.sh names the target.
#include <cstdint>

#include "tests/fuzz/targets.h"

#ifndef GPUSIGN_FUZZ_TARGET
#define GPUSIGN_FUZZ_TARGET records
#endif

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gpusign::fuzz::GPUSIGN_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
