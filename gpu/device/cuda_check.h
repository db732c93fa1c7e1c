#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "gpu/engine_error.h"

namespace gpusign {

// Every CUDA call goes through this.
inline void check_cuda(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) {
    throw EngineError(std::string("the GPU failed while ") + doing + ": " +
                      cudaGetErrorString(status));
  }
}

}  // namespace gpusign
