#include "cli/arguments/command.h"

#include <CLI/CLI.hpp>
#include <fcntl.h>

#include <charconv>
#include <climits>

#include "cli/arguments/grammar.h"
#include "cli/arguments/verbatim.h"
#include "cli/system/cpu_info.h"
#include "cli/terminal/suggestion.h"
#include "formats/shard/note.h"
#include "formats/x509/time.h"

namespace gpusign {
namespace {

constexpr unsigned kMaxThreads = 1024;
constexpr size_t kMaxCards = 64;

CLI::Option* finish(CLI::Option* option, const std::string& type, Command::Presence presence) {
  const auto find_fault = [type](const std::string& word) -> std::string {
    const std::string value = unguarded(word);
    if (value.empty()) return "the value is empty";
    const std::vector<std::string> choices = choices_of(type);
    if (choices.empty() || std::ranges::find(choices, value) != choices.end()) return "";
    return "'" + value + "' is not one of " + type + did_you_mean(value, choices);
  };
  return option->type_name(type)->check(find_fault)->required(presence == Command::kRequired);
}

// CLI11's own conversion reads "010" as eight.
std::optional<size_t> parse_number(std::string_view text, size_t least, size_t most) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  if (number < least || number > most) return {};
  return number;
}

// The error does not quote the text, which may be the passphrase itself.
int parse_descriptor(const std::string& text) {
  const std::optional<size_t> fd = parse_number(text, 0, INT_MAX);
  if (!fd || fcntl(static_cast<int>(*fd), F_GETFD) < 0) {
    throw UsageError("it must be the number of an open file descriptor");
  }
  return static_cast<int>(*fd);
}

Cards parse_cards(const std::string& text) {
  Cards cards = {{}, text == "all"};
  for (size_t from = 0; !cards.all && from <= text.size();) {
    const size_t comma = std::min(text.find(',', from), text.size());
    const std::optional<size_t> number = parse_number(text.substr(from, comma - from), 0, INT_MAX);
    if (!number || cards.named.size() == kMaxCards) {
      throw UsageError("'" + text + "' is not 'all', or up to " + std::to_string(kMaxCards) +
                       " numbers from 'gpusign devices', as in 0,1");
    }
    cards.named.push_back(static_cast<int>(*number));
    from = comma + 1;
  }
  return cards;
}

Shard parse_shard(const std::string& text) {
  const size_t slash = text.find('/');
  const auto count = parse_number(text.substr(slash + 1), 1, kMaxShards);
  const auto index = parse_number(text.substr(0, slash), 1, count.value_or(0));
  if (slash == std::string::npos || !count || !index) {
    throw UsageError("'" + text + "' is not K/N with K from 1 to N, and N at most " +
                     std::to_string(kMaxShards));
  }
  return {static_cast<uint32_t>(*index), static_cast<uint32_t>(*count)};
}

}  // namespace

// These may come before or after a command's name. The command's own, if given, are set last.
Command::Command(CLI::App& app, Choice& choice) : app_(app), choice_(choice) {
  text("--keyring", "DIR", "Default: $GPUSIGN_KEYRING, else ~/.local/share/gpusign/keys",
       choice.keyring);
  text("--passphrase-file", "FILE", "Its first line is the passphrase of encrypted keys",
       choice.passphrase.file);
  value("--passphrase-fd", "N", "Or read that line here (default: ask the terminal)",
        [&choice](const std::string& text) {
          choice.passphrase.descriptor = parse_descriptor(text);
        });
}

Command Command::add_group(const std::string& name, const std::string& summary,
                           const std::string& example) {
  return {*app_.add_subcommand(name, summary)->footer("Example:\n  " + example), choice_};
}

Command Command::add(const std::string& name, const std::string& summary,
                     const std::string& example, Action action) {
  Command command = add_group(name, summary, example);
  command.app_.callback(
      [choice = &choice_, action = std::move(action)] { choice->action = action; });
  return command;
}

void Command::flag(const std::string& flags, const std::string& help, bool& value) {
  app_.add_flag(flags, value, help);
}

void Command::value(const std::string& flags, const std::string& type, const std::string& help,
                    const Setter& set, Presence presence) {
  const Setter checked = [flags, set](const std::string& text) {
    try {
      set(unguarded(text));
    } catch (const UsageError& error) {
      throw CLI::ValidationError(flags, error.what());
    }
  };
  finish(app_.add_option_function<std::string>(flags, checked, help), type, presence);
}

void Command::text(const std::string& flags, const std::string& type, const std::string& help,
                   std::string& text, Presence presence) {
  const auto set = [&text](const std::string& given) { text = given; };
  value(flags, type, help, set, presence);
}

void Command::repeatable(const std::string& flags, const std::string& type, const std::string& help,
                         std::vector<std::string>& values, Presence presence) {
  const auto set = [&values](const std::vector<std::string>& words) {
    values.resize(words.size());
    std::ranges::transform(words, values.begin(), unguarded);
  };
  finish(app_.add_option_function<std::vector<std::string>>(flags, set, help), type, presence)
      ->allow_extra_args(false);
}

// CLI11's usual list would drop what follows "INPUT --". A list that is always short of its
// expected length takes every word.
void Command::operands(const std::string& name, const std::string& help,
                       std::vector<std::string>& values) {
  constexpr int kEndless = CLI::detail::expected_max_vector_size;
  repeatable(name, "", help, values);
  app_.get_option(name)->expected(kEndless, kEndless)->take_all();
}

void Command::count(const std::string& flags, const std::string& help, size_t most,
                    const std::function<void(size_t)>& set) {
  value(flags, "N", help, [most, set](const std::string& text) {
    const std::optional<size_t> number = parse_number(text, 1, most);
    if (!number) {
      throw UsageError("'" + text + "' is not a number from 1 to " + std::to_string(most));
    }
    set(*number);
  });
}

void Command::number(const std::string& flags, const std::string& help,
                     std::optional<uint64_t>& number) {
  value(flags, "N", help, [&number](const std::string& text) {
    number = parse_number(text, 0, UINT64_MAX);
    if (!number) throw UsageError("'" + text + "' is not a whole number below 2^64");
  });
}

void Command::time(const std::string& flags, const std::string& help,
                   std::optional<int64_t>& time) {
  value(flags, "TIME", help, [&time](const std::string& text) {
    time = x509::parse_time(text);
    if (time) return;
    throw UsageError("'" + text + "' is not a time such as 2030-01-31, " +
                     "2030-01-31T12:00:00Z or @1896091200");
  });
}

void Command::days(const std::string& flags, const std::string& help, uint32_t& days) {
  value(flags, "DAYS", help, [&days](const std::string& text) {
    const std::optional<size_t> number = parse_number(text, 0, UINT32_MAX);
    if (!number) throw UsageError("'" + text + "' is not a whole number of days");
    days = static_cast<uint32_t>(*number);
  });
}

void Command::choice(const std::string& flag, const std::string& help,
                     const std::vector<std::string>& names, const std::function<void(size_t)>& set,
                     Presence presence) {
  std::string type;
  for (const std::string& name : names) type += (type.empty() ? "" : "|") + name;
  const auto set_place = [names, set](const std::string& text) {
    set(std::ranges::find(names, text) - names.begin());
  };
  value(flag, type, help, set_place, presence);
}

void Command::backend(const std::string& help, EngineOptions& options) {
  choice("--backend", help, {"auto", "gpu", "cpu"}, [&options](size_t place) {
    options.backend =
        std::array{BackendChoice::kAuto, BackendChoice::kGpu, BackendChoice::kCpu}[place];
  });
  value("--devices", "LIST", "The GPUs to use, as in 0,1 or all (default: 0)",
        [&options](const std::string& text) { options.cards = parse_cards(text); });
}

void Command::shard(std::initializer_list<JobKind> kinds) {
  choice_.sharded_jobs.insert(choice_.sharded_jobs.end(), kinds);
  value("--shard", "K/N", "Do only part K of N; 'gpusign merge' joins the parts",
        [&shard = choice_.shard](const std::string& text) { shard = parse_shard(text); });
}

void Command::threads(unsigned& threads) {
  static const unsigned cores = std::min(usable_cores(), kMaxThreads);
  threads = cores;
  count("--threads", "CPU threads (default: all cores)", kMaxThreads,
        [&threads](size_t number) { threads = static_cast<unsigned>(number); });
}

void Command::output(JobOptions& job) {
  text("-o,--output", "OUT", "Write here, whole or not at all (default: stdout)", job.output);
}

void Command::record_output(JobOptions& job, bool* tokens) {
  output(job);
  std::vector<std::string> formats = {"jsonl", "archive"};
  if (tokens != nullptr) formats.emplace_back("jws");
  choice("--format", "Default: by OUT's name (.gsa is an archive; .zst compresses)", formats,
         [&job, tokens](size_t place) {
           job.format = place == 1 ? Format::kArchive : Format::kJsonl;
           if (tokens != nullptr) *tokens = place == 2;
         });
}

void Command::one_input(JobOptions& job, Presence presence) {
  const auto set = [&job](const std::string& path) { job.inputs = {path}; };
  value("INPUT", "", "A manifest or archive; - is stdin", set, presence);
}

void Command::job(JobOptions& job) {
  threads(job.threads);
  text("--report", "FILE", "Write the summary as JSON", job.report);
  flag("--allow-empty", "Exit 0 if there are no records", job.allow_empty);
  flag("-q,--quiet", "No summary or progress", job.quiet);
}

void Command::engine_job(JobOptions& job) {
  backend("Default: auto, which adds the GPU to a long job", job);
  this->job(job);
}

}  // namespace gpusign
