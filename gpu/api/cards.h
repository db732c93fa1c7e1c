#pragma once

#include <vector>

namespace gpusign {

// The GPUs that a run uses, by CUDA's numbers. One that is named twice gets two engines.
struct Cards {
  // The cards' numbers. With `all`, it throws EngineError if the machine has none.
  [[nodiscard]] std::vector<int> numbers() const;

  std::vector<int> named = {0};
  bool all = false;
};

}  // namespace gpusign
