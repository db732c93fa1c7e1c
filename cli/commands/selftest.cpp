// gpusign selftest: the engine's known-answer test, for each algorithm on each back end.
#include "cli/bench/backends.h"
#include "cli/output/output_file.h"

namespace gpusign {

Exit run_selftest(const SelftestOptions& options) {
  bool all_passed = true;
  EngineContext probing(1);
  for (const OpenBackend& present : open_backends(options.backend, options.cards, probing)) {
    for (const Algorithm& algorithm : algorithms()) {
      const auto [passed, answer] = self_test(algorithm, present.backend, options.cards);
      if (!answer.empty()) say(std::string(algorithm.name) + ": unexpected answer " + answer);
      print(std::string(passed ? "ok      " : "FAILED  ") + std::string(name_of(present.backend)) +
            "  " + std::string(algorithm.name) + "\n");
      all_passed &= passed;
    }
  }
  if (!all_passed) say("the self-test failed; do not sign with this build on this machine");
  return all_passed ? Exit::kOk : Exit::kSystem;
}

}  // namespace gpusign
