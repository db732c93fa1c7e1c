#pragma once

#include <vector>

namespace gpusign {

// The GPUs that a run uses, by CUDA's numbers. One that is named twice gets two engines.
struct Cards {
  // With `all`, throws EngineError if there is none.
  [[nodiscard]] std::vector<int> numbers() const;

  std::vector<int> named = {0};
  bool all = false;
};

}  // namespace gpusign
