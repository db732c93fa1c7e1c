// Chooses how many hardware queues the CUDA driver opens. Each adds about 15 ms to a job.
#include <algorithm>
#include <cstdlib>

#include "gpu/api/engine.h"

namespace gpusign {

void prepare_for(std::span<const Algorithm* const> algorithms) {
  // Two queues keep up with the host on these. A slower algorithm needs the driver's eight, since
  // it takes that many batches at once to fill the card.
  const auto is_quick = [](const Algorithm* algorithm) {
    return algorithm == nullptr || algorithm->composite != nullptr ||
           algorithm->cpu_seconds(Operation::kVerify) < 20e-6;
  };
  if (algorithms.empty() || !std::ranges::all_of(algorithms, is_quick)) return;
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);  // If this fails, only speed is lost.
}

}  // namespace gpusign
