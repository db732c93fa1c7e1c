// Reads the command line, and runs the command that it names.
#include "cli/commands/command_line.h"

#include <CLI/CLI.hpp>

#include "cli/arguments/command.h"
#include "cli/arguments/grammar.h"
#include "cli/arguments/verbatim.h"
#include "cli/commands/commands.h"
#include "cli/output/output_file.h"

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
    "Exit status: 0 all valid, 1 some invalid, 2 bad usage or input, 3 system failure\n"
    "See 'gpusign help COMMAND' and 'man gpusign'.";

Grammar grammar_of(const CLI::App& app) {
  Grammar grammar = {app.get_name(), app.get_description(), app.get_footer(), {}, {}, {}};
  for (const CLI::Option* option : app.get_options()) {
    Grammar::Parameter parameter;
    for (const std::string& name : option->get_snames()) parameter.flags.push_back('-' + name);
    for (const std::string& name : option->get_lnames()) parameter.flags.push_back("--" + name);
    if (option->get_items_expected_max() != 0) parameter.type = option->get_type_name();
    parameter.help = option->get_description();
    parameter.repeats = option->get_expected_max() > 1;
    parameter.required = option->get_required();
    if (option->get_positional()) {
      parameter.flags = {option->get_name(true)};
      if (parameter.type.empty()) parameter.type = parameter.flags.front();
    }
    (option->get_positional() ? grammar.operands : grammar.options).push_back(parameter);
  }
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    grammar.commands.push_back(grammar_of(*command));
  }
  return grammar;
}

// "gpusign keys list"
std::string full_name(const CLI::App& app) {
  const CLI::App* parent = app.get_parent();
  return parent != nullptr ? full_name(*parent) + ' ' + app.get_name() : app.get_name();
}

// The innermost command that the line names.
const CLI::App& chosen(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : chosen(*app.get_subcommands().front());
}

[[noreturn]] void refuse(const CLI::App& app, const std::string& problem) {
  throw UsageError(problem + "; see '" + full_name(app) + " --help'");
}

// An unknown word is the likely cause of whatever else is wrong.
void refuse_unknown_words(const CLI::App& root, const CLI::App& app) {
  std::vector<std::string> unknown = app.remaining();
  std::ranges::transform(unknown, unknown.begin(), unguarded);
  const std::string problem = explain_unknown_words(grammar_of(root), grammar_of(app), unknown);
  if (!problem.empty()) refuse(app, problem);
  for (const CLI::App* command : app.get_subcommands()) refuse_unknown_words(root, *command);
}

// Some of CLI11's messages are obscure, and one repeats the value of "--encrypt=PASSPHRASE".
std::string reword(const CLI::ParseError& error) {
  std::string text = error.what();
  const size_t start = text.find("--");
  if (start == std::string::npos) return text;
  const std::string flag = text.substr(start, text.find_first_of(": ", start) - start);
  if (error.get_name() == "ConversionError") return flag + " takes no value";
  if (error.get_name() != "ArgumentMismatch") return text;
  return flag + (text.ends_with("missing") ? " needs a value" : " may be given only once");
}

void print_help(const CLI::App& app) { print(help_text(grammar_of(app), full_name(app))); }

void add_help(Command root, const CLI::App& app) {
  const auto topic = std::make_shared<std::vector<std::string>>();
  const auto run = [&app, topic](const Context& /*context*/) {
    const CLI::App* at = &app;
    for (const std::string& word : *topic) {
      const std::vector<const CLI::App*> named =
          at->get_subcommands([&](const CLI::App* each) { return each->get_name() == word; });
      if (named.empty()) {
        const std::array<std::string, 2> unknown = {"--", word};
        refuse(*at, explain_unknown_words(grammar_of(app), grammar_of(*at), unknown));
      }
      at = named.front();
    }
    print_help(*at);
    return Exit::kOk;
  };
  root.add("help", "Describe a command, with an example", "gpusign help keys export", run)
      .operands("COMMAND", "The command to describe (default: list them)", *topic);
}

}  // namespace

Exit run_command_line(int argc, const char* const* argv) {
  CLI::App app("Signs and verifies post-quantum signatures in bulk, on a GPU or the CPU.",
               "gpusign");
  app.set_version_flag("--version", kVersion);
  app.require_subcommand(0, 1);
  Command::Choice choice;
  const Command root(app, choice);
  for (const auto add : kCommands) add(root);
  add_help(root, app);
  app.footer(kFooter);

  // The completion scripts ask this, about a line that cannot be parsed yet.
  if (argc > 1 && std::string_view(argv[1]) == "__complete") {
    print(complete(grammar_of(app), std::vector<std::string>(argv + 2, argv + argc)));
    return Exit::kOk;
  }

  std::vector<std::string> words;  // CLI11 takes them last first.
  for (int i = argc - 1; i > 0; --i) words.push_back(guarded(argv[i]));
  try {
    app.parse(words);
  } catch (const CLI::CallForVersion&) {
    print(std::string(kVersion) + '\n');
    return Exit::kOk;
  } catch (const CLI::CallForHelp&) {
    if (!chosen(app).get_subcommands(nullptr).empty()) refuse_unknown_words(app, app);
    print_help(chosen(app));
    return Exit::kOk;
  } catch (const CLI::ParseError& error) {
    refuse_unknown_words(app, app);
    refuse(chosen(app), reword(error));
  }
  if (!choice.action) refuse(chosen(app), "a command is needed");
  return choice.action(
      {Keyring(choice.keyring, choice.passphrase), choice.shard, choice.sharded_jobs});
}

}  // namespace gpusign
