// The declared commands and options as plain data. Help, completions and suggestions read this, and
// so cannot drift from what is parsed.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpusign {

struct Grammar {
  // An option or an operand.
  struct Parameter {
    std::vector<std::string> flags;  // "-o", "--output". An operand has just its name.
    std::string type;                // "KEY", "a|b". Empty for an option that takes no value.
    std::string help;
    bool repeats = false;
    bool required = false;
  };

  [[nodiscard]] const Grammar* command(std::string_view wanted) const {
    const auto found = std::ranges::find(commands, wanted, &Grammar::name);
    return found != commands.end() ? &*found : nullptr;
  }

  [[nodiscard]] const Parameter* option(std::string_view flag) const {
    for (const Parameter& each : options) {
      if (std::ranges::find(each.flags, flag) != each.flags.end()) return &each;
    }
    return nullptr;
  }

  std::string name;
  std::string summary;
  std::string footer;  // The end of its help, with an example.
  std::vector<Parameter> options;
  std::vector<Parameter> operands;
  std::vector<Grammar> commands;
};

// The choices of a type such as "a|b". Any other type has none.
inline std::vector<std::string> choices_of(const std::string& type) {
  if (type.find('|') == std::string::npos) return {};
  std::vector<std::string> choices(1);
  for (const char c : type) {
    if (c == '|') {
      choices.emplace_back();
    } else {
      choices.back() += c;
    }
  }
  return choices;
}

// The help of a command whose name, with those above it, is such as "gpusign keys list".
std::string help_text(const Grammar& command, const std::string& full_name);

// What is wrong with the first of `unknown`, the words that the command `at` had no use for. Empty
// if they are only "--".
std::string explain_unknown_words(const Grammar& root, const Grammar& at,
                                  std::span<const std::string> unknown);

// The answer to a shell that asks how to complete the last of `words`, which follow the program's
// name. Its first line is "files", "directories" or "words". Each word then has a line, with a tab
// before its description.
std::string complete(const Grammar& root, std::span<const std::string> words);

}  // namespace gpusign
