// Reads the command line, and runs the command that it names.
#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include "cli/arguments/command.h"
#include "cli/certs/verify_certs.h"
#include "cli/files/commands.h"
#include "cli/output_file.h"

namespace gpusign {
namespace {

#ifdef GPUSIGN_WITH_CUDA
constexpr const char* kVersion = "gpusign " GPUSIGN_VERSION " (back ends: cpu, gpu)";
#else
constexpr const char* kVersion = "gpusign " GPUSIGN_VERSION " (back ends: cpu)";
#endif

constexpr const char* kFooter =
    "Example:\n"
    "  gpusign keygen release\n"
    "  echo '{\"msg\":\"hello\"}' | gpusign sign -k release | gpusign verify -k release\n\n"
    "Exit status: 0 all valid, 1 something invalid, 2 bad usage or input, 3 system failure.\n"
    "See 'gpusign COMMAND --help' and 'man gpusign'.";

[[noreturn]] void refuse(const CLI::App& root, std::string problem) {
  const CLI::App* app = &root;
  std::string command = "gpusign";
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    command += ' ' + app->get_name();
  }
  // Only the first stray word is quoted. The one after a mistyped --seed is a secret.
  if (const std::vector<std::string> strays = root.remaining(true); !strays.empty()) {
    const std::string& word = strays.front();
    const bool wants_command = !app->get_subcommands(nullptr).empty();
    problem =
        wants_command ? "unknown command '" + word + "'" : "unexpected argument '" + word + "'";
    if (word.starts_with('-')) problem = "unknown option '" + word.substr(0, word.find('=')) + "'";
  }
  throw UsageError(problem + "; see '" + command + " --help'");
}

}  // namespace

Exit run_command_line(int argc, const char* const* argv) {
  CLI::App app("Signs and verifies post-quantum signatures in bulk, on a GPU or the CPU.",
               "gpusign");
  app.set_version_flag("--version", kVersion);
  app.get_formatter()->column_width(28);
  app.require_subcommand(0, 1);
  Command::Choice choice;
  const Command root(app, choice);
  add_key_commands(root);
  add_record_commands(root);
  add_file_commands(root);
  add_certificate_commands(root);
  add_information_commands(root);
  app.footer(kFooter);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {  // --help or --version
    std::ostringstream text;
    app.exit(request, text, text);
    print(text.str());
    return Exit::kOk;
  } catch (const CLI::ParseError& error) {
    refuse(app, error.what());
  }
  if (!choice.action) refuse(app, "a command is needed");
  return choice.action();
}

}  // namespace gpusign
