#pragma once

#include "cli/job/options.h"
#include "cli/job/required_gpu.h"

namespace gpusign {

struct OpenBackend {
  Backend backend;
  std::unique_ptr<Engine> engine;
};

// The chosen back end, or for kAuto every one that can start; if the GPU cannot, that is noted.
inline std::vector<OpenBackend> open_backends(BackendChoice choice, const Cards& cards,
                                              EngineContext& context) {
  std::vector<OpenBackend> open;
  if (choice != BackendChoice::kGpu) open.push_back({Backend::kCpu, make_cpu_engine(context)});
  if (choice == BackendChoice::kGpu) {
    open.push_back({Backend::kGpu, require_gpu_engine(context, cards)});
  } else if (choice == BackendChoice::kAuto) {
    try {
      open.push_back({Backend::kGpu, make_gpu_engine(context, cards)});
    } catch (const EngineError& error) {
      say(error.what());
    }
  }
  return open;
}

}  // namespace gpusign
