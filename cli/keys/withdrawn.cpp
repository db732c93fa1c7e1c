#include "cli/keys/withdrawn.h"

#include <atomic>

#include "cli/terminal/diagnostics.h"

namespace gpusign {

void warn_if_withdrawn(const Algorithm& algorithm) {
  static std::atomic_flag warned;
  if (!algorithm.withdrawn || warned.test() || warned.test_and_set()) return;
  say("warning: " + std::string(algorithm.name) + " was " + std::string(algorithm.status) +
      "; use it for research and measurement only");
}

void warn_if_withdrawn(const Batch& batch) {
  for (const BatchKey& key : batch.keys) warn_if_withdrawn(*key.algorithm);
}

}  // namespace gpusign
