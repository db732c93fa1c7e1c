// The grammar of the commands that describe and measure this build and machine.
#include "cli/arguments/command.h"
#include "cli/commands/completions/scripts.h"
#include "cli/output/output_file.h"

namespace gpusign {
namespace {

constexpr size_t kMaxBenchBatch = size_t{1} << 20;
constexpr const char* kEachBackend = "Default: auto, which is each one present";

void add_algorithms(Command root) {
  auto [command, json] =
      root.add<bool>("algorithms", "List the algorithms, with sizes in bytes",
                     "gpusign algorithms --json | jq -r .alg",
                     [](const bool& as_json) { return run_algorithms(as_json); });
  command.flag("--json", "One JSON object a line", json);
}

void add_devices(Command root) {
  auto [command, json] = root.add<bool>("devices", "List the CPU and the GPUs", "gpusign devices",
                                        [](const bool& as_json) { return run_devices(as_json); });
  command.flag("--json", "As a JSON object", json);
}

void add_selftest(Command root) {
  auto [command, options] = root.add("selftest", "Check known answers on each back end",
                                     "gpusign selftest", run_selftest);
  command.backend(kEachBackend, options.backend);
  command.devices(options.cards);
}

void add_bench(Command root) {
  auto [command, options] = root.add("bench", "Measure the engine's speed",
                                     "gpusign bench -a falcon-512 --op sign --json", run_bench);
  command.repeatable("-a,--algorithm", "ALG", "Only this algorithm; repeatable",
                     options.algorithms);
  command.repeatable("--op", "keygen|sign|verify", "Only this operation; repeatable",
                     options.operations);
  command.choice("--keys", "Only with one key, or with one for each record", {"one", "distinct"},
                 [&keys = options.distinct_keys](size_t place) { keys = place == 1; });
  command.count("--batch", "Records in a batch", kMaxBenchBatch,
                [&batch = options.batch](size_t number) { batch = number; });
  command.backend(kEachBackend, options.backend);
  command.devices(options.cards);
  command.threads(options.threads);
  command.flag("--json", "As a JSON object", options.json);
}

void add_completions(Command root) {
  auto [command, shell] = root.add<size_t>(
      "completions", "Print a shell's completion script",
      "gpusign completions bash > gpusign.bash && . ./gpusign.bash", [](const size_t& place) {
        print(kCompletionScripts.at(place));
        return Exit::kOk;
      });
  command.choice(
      "SHELL", "The shell that is to read it", {"bash", "zsh", "fish"},
      [&chosen = shell](size_t place) { chosen = place; }, Command::kRequired);
}

}  // namespace

void add_information_commands(Command root) {
  for (const auto add : {add_algorithms, add_devices, add_selftest, add_bench, add_completions}) {
    add(root);
  }
}

}  // namespace gpusign
