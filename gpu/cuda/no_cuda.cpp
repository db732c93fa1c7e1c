// Takes the place of cuda_device.cpp in a build without the CUDA Toolkit.
#include "gpu/api/engine.h"
#include "gpu/runtime/device.h"

namespace gpusign {
namespace {

constexpr const char* kReason = "no GPU: this gpusign was built without the CUDA Toolkit";

}  // namespace

std::unique_ptr<Device> open_cuda_device(int /*card*/, bool /*polls*/) {
  throw EngineError(kReason);
}

void check_gpu_released() {}

std::vector<GpuInfo> list_gpus() { throw EngineError(kReason); }

}  // namespace gpusign
