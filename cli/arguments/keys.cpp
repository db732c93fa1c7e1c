// The grammar of keygen and keys.
#include "cli/arguments/command.h"
#include "formats/text/encoding.h"
#include "gpu/api/algorithm.h"

namespace gpusign {
namespace {

constexpr size_t kMaxKeyCount = 100'000'000;
constexpr const char* kAnyKey = "A name, fingerprint or file";

void add_allow_research(Command command, bool& allowed) {
  command.flag("--allow-research", "Accept an algorithm that has no standard", allowed);
}

SecretBytes parse_seed(const std::string& hex) {
  SecretBytes seed(hex.size());
  if (decode_hex(hex, seed.data()) != kSeedBytes) {
    throw UsageError("it must be 64 hex digits (32 bytes)");
  }
  seed.resize(kSeedBytes);
  return seed;
}

void add_keygen(Command root) {
  auto [command, options] = root.add("keygen", "Make a key, or reuse the one of that name",
                                     "gpusign keygen firmware -a ml-dsa-65", run_keygen);
  command.text("NAME", "", "The key's name in the keyring", options.name, Command::kRequired);
  command.text("-a,--algorithm", "ALG", "Default: falcon-512; see 'gpusign algorithms'",
               options.algorithm);
  command.count("-n,--count", "Make NAME-1 to NAME-N", kMaxKeyCount,
                [&count = options.count](size_t number) { count = number; });
  command.value("--seed", "HEX", "32 bytes that fix the key, for tests",
                [&seed = options.seed](const std::string& hex) { seed = parse_seed(hex); });
  add_allow_research(command, options.allow_research);
  command.flag("--encrypt", "Store it under a passphrase", options.encrypt);
  command.threads(options.threads);
  command.flag("-q,--quiet", "No summary", options.quiet);
}

void add_list(Command keys) {
  auto [command, options] =
      keys.add("list", "List the keyring", "gpusign keys list --json", run_keys_list);
  command.flag("--json", "One JSON object a line", options.json);
}

void add_show(Command keys) {
  auto [command, options] =
      keys.add("show", "Describe one key", "gpusign keys show release", run_keys_show);
  command.text("KEY", "", kAnyKey, options.name, Command::kRequired);
  command.flag("--json", "As a JSON object", options.json);
}

void add_remove(Command keys) {
  auto [command, options] =
      keys.add("remove", "Delete a key for good", "gpusign keys remove release", run_keys_remove);
  command.text("NAME", "", "A name or fingerprint", options.name, Command::kRequired);
}

void add_export(Command keys) {
  auto [command, options] = keys.add("export", "Write a public key to stdout as PEM",
                                     "gpusign keys export release > release.pem", run_keys_export);
  command.text("KEY", "", kAnyKey, options.name, Command::kRequired);
  command.flag("--private", "The private key instead", options.secret);
  command.flag("--raw", "The scheme's own bytes instead of PEM", options.raw);
  command.flag("--encrypt", "With --private: under a passphrase", options.encrypt);
}

void add_import(Command keys) {
  auto [command, options] = keys.add("import", "Add a public or private key to the keyring",
                                     "gpusign keys import vendor vendor.pem", run_keys_import);
  command.text("NAME", "", "The name to give it", options.name, Command::kRequired);
  command.text("FILE", "", "PEM, DER, or raw with -a; - is stdin", options.file,
               Command::kRequired);
  command.text("-a,--algorithm", "ALG", "The algorithm of a raw key or seed", options.algorithm);
  command.flag("--encrypt", "Store a plain private key under a passphrase", options.encrypt);
  command.flag("--decrypt", "Store an encrypted key without its passphrase", options.decrypt);
  add_allow_research(command, options.allow_research);
}

}  // namespace

void add_key_commands(Command root) {
  add_keygen(root);
  const Command keys = root.add_group("keys", "List, show, remove, export and import keys",
                                      "gpusign keys export release > release.pem");
  for (const auto add : {add_list, add_show, add_remove, add_export, add_import}) add(keys);
}

}  // namespace gpusign
