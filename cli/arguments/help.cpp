// The text of --help. CLI11's own changes its layout from one version to the next.
#include "cli/arguments/grammar.h"

namespace gpusign {
namespace {

constexpr size_t kColumn = 28;  // where descriptions start
constexpr size_t kWidth = 80;

// A term and its description, which is wrapped within its column.
std::string entry(const std::string& term, std::string_view description) {
  std::string text = "  " + term;
  if (text.size() >= kColumn) text += '\n';
  text.append(text.size() > kColumn ? kColumn : kColumn - text.size(), ' ');
  while (description.size() > kWidth - kColumn) {
    const size_t space = description.rfind(' ', kWidth - kColumn);
    if (space == std::string_view::npos) break;
    text.append(description.substr(0, space)).append("\n").append(kColumn, ' ');
    description.remove_prefix(space + 1);
  }
  return text.append(description) + '\n';
}

std::string section(const std::string& title, std::span<const Grammar::Parameter> parameters) {
  std::string text = parameters.empty() ? "" : '\n' + title + ":\n";
  for (const Grammar::Parameter& each : parameters) {
    std::string term;
    for (const std::string& flag : each.flags) term.append(term.empty() ? "" : ",").append(flag);
    if (!each.type.empty() && each.type != term) term += ' ' + each.type;
    if (each.repeats) term += " ...";
    if (each.required) term += " REQUIRED";
    text += entry(term, each.help);
  }
  return text;
}

std::string usage(const Grammar& command, const std::string& full_name) {
  std::string text = "Usage: " + full_name + " [OPTIONS]";
  for (const Grammar::Parameter& operand : command.operands) {
    const std::string word = operand.flags.front() + (operand.repeats ? "..." : "");
    text += operand.required ? ' ' + word : " [" + word + ']';
  }
  return text + (command.commands.empty() ? "\n" : " [COMMAND]\n");
}

}  // namespace

std::string help_text(const Grammar& command, const std::string& full_name) {
  std::string text = command.summary + '\n' + usage(command, full_name);
  text += section("Positionals", command.operands) + section("Options", command.options);
  if (!command.commands.empty()) text += "\nSubcommands:\n";
  for (const Grammar& each : command.commands) text += entry(each.name, each.summary);
  return text + '\n' + command.footer + '\n';
}

}  // namespace gpusign
