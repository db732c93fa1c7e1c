// Says what is wrong with a word that the grammar has no place for, and what may have been meant.
// The word may be, or hold, a seed or a passphrase, so no more than a name is ever repeated.
#include <array>
#include <utility>

#include "cli/arguments/grammar.h"
#include "cli/terminal/suggestion.h"

namespace gpusign {
namespace {

constexpr size_t kLongestName = 24;
constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";

// What other tools call our commands.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kSynonyms = {{
    {"add", "keys import"},
    {"check", "verify"},
    {"delete", "keys remove"},
    {"generate", "keygen"},
    {"genkey", "keygen"},
    {"ls", "keys list"},
    {"new", "keygen"},
    {"rm", "keys remove"},
    {"version", "--version"},
}};

std::string name_in(const std::string& word) {
  return word.substr(0, word.find_first_not_of(kNameLetters));
}

std::string quoted(const std::string& name) {
  return name.empty() || name.size() > kLongestName ? "" : " '" + name + "'";
}

std::string suggest_command(const Grammar& root, const Grammar& at, const std::string& word) {
  const auto whole = [](const std::string& words) {
    return " (did you mean 'gpusign " + words + "'?)";
  };
  for (const auto& [synonym, words] : kSynonyms) {
    if (word == synonym) return whole(std::string(words));
  }
  if (root.command(word) != nullptr) return whole(word);
  std::vector<std::string> names;
  for (const Grammar& command : at.commands) {
    if (command.command(word) != nullptr) return whole(command.name + ' ' + word);
    names.push_back(command.name);
  }
  return did_you_mean(word, names);
}

bool is_option_beneath(const Grammar& at, const std::string& flag) {
  return std::ranges::any_of(at.commands, [&](const Grammar& command) {
    return command.option(flag) != nullptr || is_option_beneath(command, flag);
  });
}

std::string explain_option(const Grammar& at, const std::string& word) {
  // A short option's value may follow its letter directly.
  const std::string flag = word.starts_with("--") ? name_in(word) : word.substr(0, 2);
  if (is_option_beneath(at, flag)) return flag + " goes after the name of a command that takes it";
  std::vector<std::string> flags;
  flags.reserve(at.options.size());
  for (const Grammar::Parameter& option : at.options) flags.push_back(option.flags.back());
  return "unknown option" + quoted(flag) + did_you_mean(name_in(word), flags);
}

std::string explain_operand(const Grammar& at) {
  std::string names;
  for (const Grammar::Parameter& operand : at.operands) names += ' ' + operand.flags.front();
  return "too many arguments: " + at.name + " takes only" + (names.empty() ? " options" : names);
}

}  // namespace

std::string explain_unknown_words(const Grammar& root, const Grammar& at,
                                  std::span<const std::string> unknown) {
  const bool options_ended = !unknown.empty() && unknown.front() == "--";
  if (options_ended) unknown = unknown.subspan(1);
  if (unknown.empty()) return "";
  const std::string& word = unknown.front();
  if (!options_ended && word.size() > 1 && word.starts_with('-')) return explain_option(at, word);
  if (at.commands.empty()) return explain_operand(at);
  return "unknown command" + quoted(name_in(word) == word ? word : "") +
         suggest_command(root, at, word);
}

}  // namespace gpusign
