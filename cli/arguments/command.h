// The words in which a command declares its options. CLI11 is slow to compile, so only the files
// behind this one and command_line.h include it.
#pragma once

#include <functional>
#include <memory>

#include "cli/job/options.h"
#include "cli/keys/key_cipher.h"
#include "cli/shards/shard_writer.h"

namespace CLI {
class App;
}

namespace gpusign {

// What a command gets beside its own options.
struct Context {
  Keyring keyring;
  std::optional<Shard> shard;
  std::span<const JobKind> sharded_jobs;  // Those of every command that takes --shard.
};

// A handle on one command's grammar. Flags are spelt "-o,--output"; a bare name is positional. An
// empty value is refused: it is most often a script's unset variable, and must not select a
// default. A value's type, or an operand's name, tells complete.cpp what to offer, and a type
// such as "a|b" admits only those words.
class Command {
 public:
  using Action = std::function<Exit(const Context&)>;
  // May throw UsageError, to say what is wrong with the value.
  using Setter = std::function<void(const std::string&)>;
  enum Presence : uint8_t { kOptional, kRequired };

  // What the whole line comes to.
  struct Choice {
    Action action;
    std::string keyring;  // Empty for the default.
    PassphraseOptions passphrase;
    std::optional<Shard> shard;
    std::vector<JobKind> sharded_jobs;
  };

  Command(CLI::App& app, Choice& choice);

  Command add_group(const std::string& name, const std::string& summary,
                    const std::string& example);
  // `action` runs only once the whole line has been accepted.
  Command add(const std::string& name, const std::string& summary, const std::string& example,
              Action action);

  // Also makes the options that `run` gets. They live as long as the command.
  template <class Options>
  std::pair<Command, Options&> add(const std::string& name, const std::string& summary,
                                   const std::string& example,
                                   Exit (*run)(const Options&, const Context&)) {
    const auto options = std::make_shared<Options>();
    const Action action = [=](const Context& context) { return run(*options, context); };
    return {add(name, summary, example, action), *options};
  }

  void flag(const std::string& flags, const std::string& help, bool& value);
  void value(const std::string& flags, const std::string& type, const std::string& help,
             const Setter& set, Presence presence = kOptional);
  void text(const std::string& flags, const std::string& type, const std::string& help,
            std::string& text, Presence presence = kOptional);
  // An option that may be repeated. It takes one value each time, so "-k KEY INPUT" leaves INPUT.
  void repeatable(const std::string& flags, const std::string& type, const std::string& help,
                  std::vector<std::string>& values, Presence presence = kOptional);
  // All the remaining positional words.
  void operands(const std::string& name, const std::string& help, std::vector<std::string>& values);
  // A decimal number from 1 to `most`.
  void count(const std::string& flags, const std::string& help, size_t most,
             const std::function<void(size_t)>& set);
  // Any decimal number below 2^64.
  void number(const std::string& flags, const std::string& help, std::optional<uint64_t>& number);
  // A moment, in seconds since 1970.
  void time(const std::string& flags, const std::string& help, std::optional<int64_t>& time);
  // A number of days, which may be 0.
  void days(const std::string& flags, const std::string& help, uint32_t& days);
  // An option whose value is one of `names`; `set` gets its place among them.
  void choice(const std::string& flag, const std::string& help,
              const std::vector<std::string>& names, const std::function<void(size_t)>& set,
              Presence presence = kOptional);

  // Options that several commands share.
  void backend(const std::string& help, EngineOptions& options);  // And --devices.
  void shard(std::initializer_list<JobKind> kinds);  // Those with an option come first.
  void threads(unsigned& threads);
  void output(JobOptions& job);
  // output() and --format. With `tokens`, the format may be jws, which sets it.
  void record_output(JobOptions& job, bool* tokens = nullptr);
  void one_input(JobOptions& job, Presence presence);
  void job(JobOptions& job);
  void engine_job(JobOptions& job);  // job() and backend()

 private:
  CLI::App& app_;
  Choice& choice_;
};

}  // namespace gpusign
