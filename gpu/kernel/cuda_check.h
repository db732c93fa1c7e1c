#pragma once

#include <cuda_runtime_api.h>

namespace gpusign {

// Every CUDA call goes through this. It throws OutOfDeviceMemory, or for any other failure
// EngineError.
void check_cuda(cudaError_t status, const char* doing);

}  // namespace gpusign
