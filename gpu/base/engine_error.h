#pragma once

#include <stdexcept>

namespace gpusign {

// A failure of the GPU, the random source or a self-check. Bad input gets a Status instead.
class EngineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gpusign
