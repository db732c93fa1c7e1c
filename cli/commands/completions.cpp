// gpusign completions: prints a shell's completion script.
#include "cli/commands/commands.h"
#include "cli/commands/completions/scripts.h"

namespace gpusign {

void add_completions(Command root) {
  auto [command, shell] =
      root.add<size_t>("completions", "Print a shell's completion script",
                       "gpusign completions bash > gpusign.bash && . ./gpusign.bash",
                       [](const size_t& place, const Context& /*context*/) {
                         print(kCompletionScripts.at(place));
                         return Exit::kOk;
                       });
  command.choice(
      "SHELL", "The shell that is to read it", {"bash", "zsh", "fish"},
      [&chosen = shell](size_t place) { chosen = place; }, Command::kRequired);
}

}  // namespace gpusign
