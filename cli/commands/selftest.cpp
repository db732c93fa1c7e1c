// gpusign selftest: the engine's known-answer test, for each algorithm on each back end.
#include "cli/commands/commands.h"
#include "cli/job/engines.h"
#include "cli/output/output_file.h"
#include "cli/terminal/diagnostics.h"

namespace gpusign {
namespace {

Exit run_selftest(const EngineOptions& options, const Context& /*context*/) {
  bool all_passed = true;
  EngineContext probing(1);
  for (const OpenBackend& present : open_backends(options, probing)) {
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

}  // namespace

void add_selftest(Command root) {
  auto [command, options] = root.add("selftest", "Check known answers on each back end",
                                     "gpusign selftest", run_selftest);
  command.backend("Default: auto, which is each one present", options);
}

}  // namespace gpusign
