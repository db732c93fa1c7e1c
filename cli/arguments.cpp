// The command line's grammar and help. CLI11 is slow to compile, so only this file includes it.
#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include <charconv>

#include "cli/commands.h"
#include "cli/cpu_info.h"
#include "cli/output_file.h"
#include "formats/encoding.h"
#include "gpu/algorithm.h"

namespace gpusign {
namespace {

constexpr unsigned kMaxThreads = 1024;
constexpr size_t kMaxKeyCount = 100'000'000;
constexpr size_t kMaxBenchBatch = size_t{1} << 20;

#ifdef GPUSIGN_WITH_CUDA
constexpr const char* kVersion = "gpusign " GPUSIGN_VERSION " (back ends: cpu, gpu)";
#else
constexpr const char* kVersion = "gpusign " GPUSIGN_VERSION " (back ends: cpu)";
#endif

using Setter = std::function<void(const std::string&)>;

// An empty value is most often a script's unset variable. It must not select a default.
std::string refuse_empty(const std::string& value) {
  return value.empty() ? "the value is empty" : "";
}

CLI::Option* add_value(CLI::App& app, const std::string& flags, const std::string& type,
                       const std::string& help, const Setter& set) {
  return app.add_option_function<std::string>(flags, set, help)
      ->type_name(type)
      ->check(refuse_empty);
}

CLI::Option* add_text(CLI::App& app, const std::string& flags, const std::string& type,
                      const std::string& help, std::string& value) {
  return add_value(app, flags, type, help, [&value](const std::string& text) { value = text; });
}

// One value each time, so that "-k KEY INPUT" leaves INPUT alone.
CLI::Option* add_repeatable(CLI::App& app, const std::string& flags, const std::string& type,
                            const std::string& help, std::vector<std::string>& values) {
  return app.add_option(flags, values, help)
      ->type_name(type)
      ->check(refuse_empty)
      ->allow_extra_args(false);
}

// CLI11's usual list would read the file "[a,b]" as two, and drop what follows "INPUT --". A list
// that is always short of its expected length takes every word as it is.
void add_inputs(CLI::App& app, JobOptions& job) {
  constexpr int kEndless = CLI::detail::expected_max_vector_size;
  add_repeatable(app, "INPUT", "", "Manifests or archives (default: stdin)", job.inputs)
      ->expected(kEndless, kEndless)
      ->take_all();
}

// Decimal only; CLI11's own conversion reads "010" as eight.
template <class T>
void add_count(CLI::App& app, const std::string& flags, const std::string& help, T& value, T most) {
  add_value(app, flags, "N", help, [&value, flags, most](const std::string& text) {
    const char* end = text.data() + text.size();
    const std::from_chars_result result = std::from_chars(text.data(), end, value);
    if (result.ec != std::errc() || result.ptr != end || value < 1 || value > most) {
      throw CLI::ValidationError(
          flags, "'" + text + "' is not a number from 1 to " + std::to_string(most));
    }
  });
}

template <class T>
void add_choice(CLI::App& app, const std::string& flag, const std::string& help, T& value,
                const std::vector<std::pair<std::string, T>>& choices) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  add_value(app, flag, names, help, [&value, flag, names, choices](const std::string& text) {
    const auto found = std::find_if(choices.begin(), choices.end(),
                                    [&](const auto& choice) { return choice.first == text; });
    if (found == choices.end())
      throw CLI::ValidationError(flag, "'" + text + "' is not one of " + names);
    value = found->second;
  });
}

void add_backend(CLI::App& app, const std::string& help, BackendChoice& backend) {
  add_choice(
      app, "--backend", help, backend,
      {{"auto", BackendChoice::kAuto}, {"gpu", BackendChoice::kGpu}, {"cpu", BackendChoice::kCpu}});
}

void add_threads(CLI::App& app, unsigned& threads) {
  static const unsigned cores = std::min(usable_cores(), kMaxThreads);
  threads = cores;
  add_count(app, "--threads", "CPU threads (default: all cores)", threads, kMaxThreads);
}

void add_output(CLI::App& app, JobOptions& job) {
  add_text(app, "-o,--output", "OUT", "Write here, whole or not at all (default: stdout)",
           job.output);
}

void add_record_output(CLI::App& app, JobOptions& job) {
  add_output(app, job);
  add_choice(app, "--format", "Default: by OUT's name (.gsa is an archive; .zst compresses)",
             job.format, {{"jsonl", Format::kJsonl}, {"archive", Format::kArchive}});
}

CLI::Option* add_one_input(CLI::App& app, JobOptions& job) {
  return add_value(app, "INPUT", "", "A manifest or archive; - is stdin",
                   [&job](const std::string& path) { job.inputs = {path}; });
}

void add_job_options(CLI::App& app, JobOptions& job) {
  add_threads(app, job.threads);
  add_text(app, "--report", "FILE", "Write the summary as JSON", job.report);
  app.add_flag("--allow-empty", job.allow_empty, "Exit 0 if there are no records");
  app.add_flag("-q,--quiet", job.quiet, "No summary or progress");
}

// What sign and verify have in common.
template <class Options>
void add_engine_job(CLI::App& app, Options& options) {
  add_inputs(app, options.job);
  add_text(app, "-C,--root", "ROOT", "Where records' \"file\" paths start (default: .)",
           options.root);
  add_backend(app, "Default: auto, which adds the GPU to a long job", options.job.backend);
  add_job_options(app, options.job);
}

SecretBytes parse_seed(const std::string& hex) {
  SecretBytes seed(hex.size());
  if (decode_hex(hex, seed.data()) != kSeedBytes) {
    throw CLI::ValidationError("--seed", "it must be 64 hex digits (32 bytes)");
  }
  seed.resize(kSeedBytes);
  return seed;
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", kVersion);
    app_.get_formatter()->column_width(28);
    app_.require_subcommand(0, 1);
    add_keyring(app_);
    add_keygen();
    add_keys();
    add_sign();
    add_verify();
    add_convert();
    add_inspect();
    add_information();
    add_bench();
    app_.footer(
        "Example:\n"
        "  gpusign keygen release\n"
        "  echo '{\"msg\":\"hello\"}' | gpusign sign -k release | gpusign verify -k release\n\n"
        "Exit status: 0 all valid, 1 something invalid, 2 bad usage or input, 3 system failure.\n"
        "See 'gpusign COMMAND --help' and 'man gpusign'.");
  }

  Exit run(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {  // --help or --version
      std::ostringstream text;
      app_.exit(request, text, text);
      print(text.str());
      return Exit::kOk;
    } catch (const CLI::ParseError& error) {
      refuse(error.what());
    }
    if (!action_) refuse("a command is needed");
    return action_();
  }

 private:
  [[noreturn]] void refuse(std::string problem) const {
    const CLI::App* app = &app_;
    std::string command = "gpusign";
    while (!app->get_subcommands().empty()) {
      app = app->get_subcommands().front();
      command += ' ' + app->get_name();
    }
    // Only the first stray word is quoted. The one after a mistyped --seed is a secret.
    if (const std::vector<std::string> strays = app_.remaining(true); !strays.empty()) {
      const std::string& word = strays.front();
      const bool wants_command = !app->get_subcommands(nullptr).empty();
      problem =
          wants_command ? "unknown command '" + word + "'" : "unexpected argument '" + word + "'";
      if (word.starts_with('-'))
        problem = "unknown option '" + word.substr(0, word.find('=')) + "'";
    }
    throw UsageError(problem + "; see '" + command + " --help'");
  }

  // The action runs only once the whole line has been accepted.
  CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& summary,
                        const std::string& example, std::function<Exit()> action) {
    CLI::App& command = *parent.add_subcommand(name, summary);
    command.footer("Example:\n  " + example);
    command.callback([this, action = std::move(action)] { action_ = action; });
    add_keyring(command);
    return command;
  }

  // The command's own, if given, is set last.
  void add_keyring(CLI::App& app) {
    add_value(app, "--keyring", "DIR",
              "Default: $GPUSIGN_KEYRING, else ~/.local/share/gpusign/keys",
              [this](const std::string& directory) {
                keygen_.keyring = keys_.keyring = sign_.keyring = verify_.keyring = directory;
              });
  }

  void add_keygen() {
    CLI::App& app = add_command(app_, "keygen", "Make a key, or reuse the one of that name",
                                "gpusign keygen release -a falcon-1024",
                                [this] { return run_keygen(keygen_); });
    add_text(app, "NAME", "", "The key's name in the keyring", keygen_.name)->required();
    add_text(app, "-a,--algorithm", "ALG", "Default: falcon-512; see 'gpusign algorithms'",
             keygen_.algorithm);
    add_count(app, "-n,--count", "Make NAME-1 to NAME-N", keygen_.count, kMaxKeyCount);
    add_value(app, "--seed", "HEX", "32 bytes that fix the key, for tests",
              [this](const std::string& hex) { keygen_.seed = parse_seed(hex); });
    add_threads(app, keygen_.threads);
    app.add_flag("-q,--quiet", keygen_.quiet, "No summary");
  }

  void add_keys() {
    CLI::App& keys = *app_.add_subcommand("keys", "List, show, remove, export and import keys");
    keys.footer("Example:\n  gpusign keys export release > release.pem");
    add_keyring(keys);
    const std::string any_key = "A name, fingerprint or file";

    add_command(keys, "list", "List the keyring", "gpusign keys list --json", [this] {
      return run_keys_list(keys_);
    }).add_flag("--json", keys_.json, "One JSON object a line");

    CLI::App& show = add_command(keys, "show", "Describe one key", "gpusign keys show release",
                                 [this] { return run_keys_show(keys_); });
    add_text(show, "KEY", "", any_key, keys_.name)->required();
    show.add_flag("--json", keys_.json, "As a JSON object");

    CLI::App& remove =
        add_command(keys, "remove", "Delete a key for good", "gpusign keys remove release",
                    [this] { return run_keys_remove(keys_); });
    add_text(remove, "NAME", "", "A name or fingerprint", keys_.name)->required();

    CLI::App& out = add_command(keys, "export", "Write a public key to stdout as PEM",
                                "gpusign keys export release > release.pem",
                                [this] { return run_keys_export(keys_); });
    add_text(out, "KEY", "", any_key, keys_.name)->required();
    out.add_flag("--private", keys_.secret, "The private key instead");
    out.add_flag("--raw", keys_.raw, "The scheme's own bytes instead of PEM");

    CLI::App& in = add_command(keys, "import", "Add a public or private key to the keyring",
                               "gpusign keys import vendor vendor.pem",
                               [this] { return run_keys_import(keys_); });
    add_text(in, "NAME", "", "The name to give it", keys_.name)->required();
    add_text(in, "FILE", "", "PEM, DER, or raw with -a; - is stdin", keys_.file)->required();
    add_text(in, "-a,--algorithm", "ALG", "The algorithm of a raw key", keys_.algorithm);
  }

  void add_sign() {
    CLI::App& app = add_command(app_, "sign", "Sign every record of a manifest",
                                "gpusign sign -k release manifest.jsonl -o signed.jsonl",
                                [this] { return run_sign(sign_); });
    add_repeatable(app, "-k,--key", "KEY", "A name, fingerprint or file; repeatable", sign_.keys);
    add_record_output(app, sign_.job);
    app.add_flag("--deterministic", sign_.deterministic, "Use no randomness; refused for Falcon");
    add_engine_job(app, sign_);
  }

  void add_verify() {
    CLI::App& app = add_command(app_, "verify", "Give a verdict on every signed record",
                                "gpusign verify -k release.pem signed.jsonl --failures-only",
                                [this] { return run_verify(verify_); });
    add_repeatable(app, "-k,--key", "KEY", "Trust this key, not the keyring; repeatable",
                   verify_.keys);
    app.add_flag("--inline-keys", verify_.inline_keys, "Trust the key that each record carries");
    add_output(app, verify_.job);
    app.add_flag("--failures-only", verify_.failures_only, "Leave out the valid records");
    add_engine_job(app, verify_);
  }

  void add_convert() {
    CLI::App& app = add_command(app_, "convert", "Convert between JSONL and the binary archive",
                                "gpusign convert signed.jsonl -o signed.gsa.zst",
                                [this] { return run_convert(convert_); });
    add_one_input(app, convert_);
    add_record_output(app, convert_);
    add_job_options(app, convert_);
  }

  void add_inspect() {
    CLI::App& app =
        add_command(app_, "inspect", "Describe a manifest or archive without verifying it",
                    "gpusign inspect signed.gsa", [this] { return run_inspect(inspect_); });
    add_one_input(app, inspect_.job)->required();
    app.add_flag("--json", inspect_.json, "As a JSON object");
    add_job_options(app, inspect_.job);
  }

  void add_information() {
    add_command(app_, "algorithms", "List the algorithms, with sizes in bytes",
                "gpusign algorithms --json | jq -r .alg", [this] { return run_algorithms(json_); })
        .add_flag("--json", json_, "One JSON object a line");
    add_command(app_, "devices", "List the CPU and the GPUs", "gpusign devices", [this] {
      return run_devices(json_);
    }).add_flag("--json", json_, "As a JSON object");
    CLI::App& selftest = add_command(app_, "selftest", "Check known answers on each back end",
                                     "gpusign selftest --backend gpu",
                                     [this] { return run_selftest(selftest_backend_); });
    add_backend(selftest, "Default: auto, which is each one present", selftest_backend_);
  }

  void add_bench() {
    CLI::App& app = add_command(app_, "bench", "Measure the engine's speed",
                                "gpusign bench -a falcon-512 --op sign --json",
                                [this] { return run_bench(bench_); });
    add_repeatable(app, "-a,--algorithm", "ALG", "Only this algorithm; repeatable",
                   bench_.algorithms);
    add_repeatable(app, "--op", "OP", "Only this operation; repeatable", bench_.operations)
        ->check(CLI::IsMember({"keygen", "sign", "verify"}));
    add_count(app, "--batch", "Records in a batch", bench_.batch, kMaxBenchBatch);
    add_backend(app, "Default: auto, which is each one present", bench_.backend);
    add_threads(app, bench_.threads);
    app.add_flag("--json", bench_.json, "As a JSON object");
  }

  CLI::App app_{"Signs and verifies post-quantum signatures in bulk, on a GPU or the CPU.",
                "gpusign"};
  std::function<Exit()> action_;

  KeygenOptions keygen_;
  KeysOptions keys_;
  SignOptions sign_;
  VerifyOptions verify_;
  JobOptions convert_;
  InspectOptions inspect_;
  BenchOptions bench_;
  BackendChoice selftest_backend_ = BackendChoice::kAuto;
  bool json_ = false;
};

}  // namespace

Exit run_command_line(int argc, const char* const* argv) { return CommandLine().run(argc, argv); }

}  // namespace gpusign
