#pragma once

#include "cli/commands.h"
#include "gpu/engine.h"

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
  if (choice == BackendChoice::kCpu) return open;
  try {
    open.push_back({Backend::kGpu, make_gpu_engine(context, cards)});
  } catch (const EngineError& error) {
    if (choice == BackendChoice::kGpu) {
      throw EngineError(error.what() + std::string("; try --backend cpu"));
    }
    say(error.what());
  }
  return open;
}

}  // namespace gpusign
