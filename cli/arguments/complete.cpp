// What can come next on a command line. The completion scripts ask at each press of Tab, so
// they know nothing of the grammar. File names are left to the shell, which can quote them; a key's
// name needs no quoting.
#include <cstdlib>

#include "cli/arguments/grammar.h"
#include "cli/keys/keyring.h"
#include "cli/system/errors.h"

namespace gpusign {
namespace {

using Parameter = Grammar::Parameter;

// Follows the finished words as the parser would, but passes over mistakes.
class Position {
 public:
  explicit Position(const Grammar& root) : at_(&root), topic_(&root) {}

  void pass(const std::string& word) {
    if (awaited_ != nullptr) {
      take_value(word);
    } else if (word == "--" && !options_ended_) {
      options_ended_ = true;
    } else if (is_option(word) && word != "-") {
      const size_t value = enter_option(word);
      if (value != std::string::npos) take_value(word.substr(value));
    } else if (const Grammar* command = at_->command(word)) {
      at_ = command;
    } else {
      ++operands_;
      if (const Grammar* topic = topic_->command(word)) topic_ = topic;
    }
  }

  std::string answer(const std::string& word) {
    typed_ = word;
    if (awaited_ != nullptr) return values_of(*awaited_);
    if (is_option(word)) {
      const size_t value = enter_option(word);
      if (value == std::string::npos) return options();
      lead_ = word.substr(0, value);
      return values_of(*awaited_);
    }
    if (!at_->commands.empty()) return commands_of(*at_);
    const std::vector<Parameter>& operands = at_->operands;
    if (operands_ < operands.size()) return values_of(operands[operands_]);
    return !operands.empty() && operands.back().repeats ? values_of(operands.back()) : options();
  }

 private:
  static constexpr const char* kWords = "words\n";

  [[nodiscard]] bool is_option(const std::string& word) const {
    return !options_ended_ && word.starts_with('-');
  }

  bool await(const std::string& flag) {
    const Parameter* option = at_->option(flag);
    if (option != nullptr && !option->type.empty()) awaited_ = option;
    return awaited_ != nullptr;
  }

  // Where the value starts, if `word` has it too, as in --key=a and -qka.
  size_t enter_option(const std::string& word) {
    if (word.starts_with("--")) {
      const size_t equals = word.find('=');
      return await(word.substr(0, equals)) && equals != std::string::npos ? equals + 1
                                                                          : std::string::npos;
    }
    size_t end = 1;
    while (end < word.size() && !await({'-', word[end]})) ++end;
    return end + 1 < word.size() ? end + 1 : std::string::npos;
  }

  // The shell has expanded nothing.
  void take_value(const std::string& value) {
    if (awaited_->flags.back() == "--keyring") {
      const char* home = std::getenv("HOME");
      keyring_ = value.starts_with("~/") && home != nullptr ? home + value.substr(1) : value;
    }
    awaited_ = nullptr;
  }

  [[nodiscard]] std::string offer(const std::string& word, std::string_view help = "") const {
    const std::string whole = lead_ + word;
    return whole.starts_with(typed_) ? whole + '\t' + std::string(help) + '\n' : "";
  }

  [[nodiscard]] std::string options() const {
    std::string text = kWords;
    for (const Parameter& option : at_->options) {
      const bool is_short = typed_.size() == 2 && typed_ != "--";
      text += offer(is_short ? option.flags.front() : option.flags.back(), option.help);
    }
    return text;
  }

  [[nodiscard]] std::string commands_of(const Grammar& group) const {
    std::string text = kWords;
    for (const Grammar& command : group.commands) text += offer(command.name, command.summary);
    return text;
  }

  [[nodiscard]] std::string key_names() const {
    std::string text;
    try {
      for (const std::string& name : Keyring(keyring_).names()) text += offer(name);
    } catch (const UsageError&) {
      return "";  // The command will say what is wrong with the keyring.
    }
    return text;
  }

  [[nodiscard]] std::string values_of(const Parameter& parameter) const {
    const std::string& type = parameter.type;
    if (type == "COMMAND") return commands_of(*topic_);
    if (type == "DIR" || type == "ROOT") return "directories\n";
    for (const char* free_form : {"N", "K/N", "HEX", "TIME", "DAYS", "OID"}) {
      if (type == free_form) return kWords;
    }
    if (parameter.flags.back() == "--devices") return kWords + offer("all");

    std::string text;
    if (type == "KEY" || type == "NAME") {
      text = key_names();
      if (text.empty() && type == "KEY") return "files\n";
    } else if (type == "ALG") {
      for (const Algorithm& each : algorithms()) text += offer(std::string(each.name), each.status);
    } else {
      const std::vector<std::string> choices =
          choices_of(type == "PURPOSE" ? "server|client|code|email|timestamp" : type);
      if (choices.empty()) return "files\n";
      for (const std::string& choice : choices) text += offer(choice);
    }
    return kWords + text;
  }

  const Grammar* at_;
  const Grammar* topic_;                // The command that the operands spell, for `help`.
  const Parameter* awaited_ = nullptr;  // The option whose value comes next.
  size_t operands_ = 0;
  bool options_ended_ = false;
  std::string keyring_;
  std::string typed_;  // The unfinished word,
  std::string lead_;   // and the part of it that is before a value.
};

}  // namespace

std::string complete(const Grammar& root, std::span<const std::string> words) {
  Position position(root);
  if (words.empty()) return position.answer("");
  for (const std::string& word : words.first(words.size() - 1)) position.pass(word);
  return position.answer(words.back());
}

}  // namespace gpusign
