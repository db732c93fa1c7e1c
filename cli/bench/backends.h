#pragma once

#include "cli/commands.h"
#include "gpu/engine.h"

namespace gpusign {

// The chosen back end, or for kAuto every one that can start; if the GPU cannot, that is noted.
inline std::vector<Backend> backends_to_exercise(BackendChoice choice) {
  if (choice == BackendChoice::kCpu) return {Backend::kCpu};
  if (choice == BackendChoice::kGpu) return {Backend::kGpu};
  try {
    EngineContext context(1);
    make_gpu_engine(context);
    return {Backend::kCpu, Backend::kGpu};
  } catch (const EngineError& error) {
    say(error.what());
    return {Backend::kCpu};
  }
}

inline std::unique_ptr<Engine> make_engine(Backend backend, EngineContext& context) {
  return backend == Backend::kGpu ? make_gpu_engine(context) : make_cpu_engine(context);
}

}  // namespace gpusign
