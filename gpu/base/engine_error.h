#pragma once

#include <stdexcept>

namespace gpusign {

// The system failed: the GPU, the random source or a self-check. Bad input is a Status instead.
class EngineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gpusign
