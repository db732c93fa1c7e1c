#pragma once

#include "gpu/api/engine.h"

namespace gpusign {

// For --backend gpu. If it cannot start, the EngineError also gives the next step.
inline std::unique_ptr<Engine> require_gpu_engine(EngineContext& context, const Cards& cards) {
  try {
    return make_gpu_engine(context, cards);
  } catch (const EngineError& error) {
    throw EngineError(error.what() + std::string("; try --backend cpu"));
  }
}

}  // namespace gpusign
