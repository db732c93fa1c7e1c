// gpusign keys: list, show, remove, export and import.
#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "cli/keys/key_cipher.h"
#include "cli/keys/key_io.h"
#include "cli/keys/keyring.h"
#include "cli/keys/leaf_supply.h"
#include "cli/output/output_file.h"
#include "cli/terminal/diagnostics.h"

namespace gpusign {
namespace {

// Each subcommand uses some of these.
struct KeysOptions {
  std::string name;
  std::string file;
  std::string algorithm;  // Empty to take it from the file.
  bool allow_research = false;
  bool secret = false;
  bool encrypt = false;
  bool decrypt = false;
  bool raw = false;
  bool jwk = false;
  bool json = false;
};

constexpr const char* kAnyKey = "A name, fingerprint or file";

Key require_key(const Keyring& keyring, const std::string& name, Need need) {
  std::optional<Key> key = keyring.find(name, need);
  if (!key) keyring.refuse_unknown(name, false);
  return std::move(*key);
}

// Only a stateful private key of the keyring has a count.
bool is_counted(const Key& key) {
  return key.algorithm->stateful() && key.has_secret && !key.name.empty();
}

// A state that cannot be read does not hide the rest of the key.
std::optional<uint32_t> count_left(const Keyring& keyring, const Key& key, Exit& status) {
  try {
    if (is_counted(key)) return signatures_left(keyring, key);
  } catch (const UsageError& error) {
    say(error.what());
    status = Exit::kBadInput;
  }
  return std::nullopt;
}

std::string describe_left(const Key& key, std::optional<uint32_t> left) {
  if (!left) return "no usable state";
  return std::to_string(*left) + " of " + std::to_string(key.algorithm->leaves()) + " left";
}

std::string json_line(const Key& key, std::optional<uint32_t> left) {
  nlohmann::ordered_json object = {
      {"name", key.name},          {"alg", key.algorithm->name}, {"fingerprint", key.fingerprint},
      {"private", key.has_secret}, {"path", key.path},           {"encrypted", key.encrypted}};
  if (is_counted(key)) object["signatures_left"] = nullptr;
  if (left) object["signatures_left"] = *left;
  // A path need not be UTF-8.
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

// A key that has a passphrase keeps it.
void choose_encryption(KeyCipher& cipher, Key& key, bool encrypt) {
  if (encrypt && key.secret_key.empty()) {
    throw UsageError(key.path + " holds a public key, and --encrypt is for private ones");
  }
  if (encrypt && key.encrypted) cipher.keep_passphrase();
  if (encrypt) cipher.prepare_to_encrypt();
  key.encrypted = encrypt;
}

// No key file is ever replaced, so the one that is there must be what was asked for.
void check_earlier(const Key& earlier, const Key& key, const KeysOptions& options) {
  const std::string remedy = "; choose another name, or run 'gpusign keys remove " + key.name + "'";
  if (!same_key(earlier, key)) {
    throw UsageError("another " + std::string(earlier.algorithm->name) + " key is named '" +
                     key.name + "'" + remedy);
  }
  if (earlier.prehash_oid != key.prehash_oid) {
    say("warning: key '" + key.name + "' is already there under the OID " +
        std::string(earlier.oid()) + ", and stays so");
  }
  if (!earlier.has_secret || !key.has_secret || earlier.encrypted == key.encrypted) return;
  const std::string state = "key '" + key.name + "' is already there " +
                            (earlier.encrypted ? "with" : "without") + " a passphrase";
  if (options.encrypt || options.decrypt) throw UsageError(state + remedy);
  say("warning: " + state + ", and stays so");
}

Exit run_keys_list(const KeysOptions& options, const Context& context) {
  const Keyring& keyring = context.keyring;
  const std::vector<std::string> names = keyring.names();
  if (names.empty()) {
    say("no keys in " + keyring.directory() + "; make one with 'gpusign keygen NAME'");
  }

  Exit status = Exit::kOk;
  for (const std::string& name : names) {
    try {
      const std::optional<Key> key = keyring.load(name, Need::kPublic);
      if (!key) continue;  // Removed meanwhile.
      const std::optional<uint32_t> left = count_left(keyring, *key, status);
      std::string line = options.json ? json_line(*key, left) : summary_line(*key);
      if (!options.json && !key->has_secret) line.insert(line.size() - 1, "  (public only)");
      if (!options.json && key->encrypted) line.insert(line.size() - 1, "  (encrypted)");
      if (!options.json && is_counted(*key)) {
        line.insert(line.size() - 1, "  (" + describe_left(*key, left) + ')');
      }
      print(line);
    } catch (const UsageError& error) {
      say(error.what());
      status = Exit::kBadInput;
    }
  }
  return status;
}

void add_list(Command keys) {
  auto [command, options] =
      keys.add("list", "List the keyring", "gpusign keys list --json", run_keys_list);
  command.flag("--json", "One JSON object a line", options.json);
}

Exit run_keys_show(const KeysOptions& options, const Context& context) {
  const Keyring& keyring = context.keyring;
  const Key key = keyring.resolve(options.name, Need::kPublic);
  Exit status = Exit::kOk;
  const std::optional<uint32_t> left = count_left(keyring, key, status);
  if (options.json) {
    print(json_line(key, left));
    return status;
  }
  std::string text = key.name.empty() ? "" : "name:         " + key.name + '\n';
  text += "algorithm:    " + std::string(key.algorithm->name) + '\n';
  text += "fingerprint:  " + key.fingerprint + '\n';
  text += key.has_secret ? "private key:  yes" : "private key:  no";
  text += key.encrypted ? ", encrypted\n" : "\n";
  if (is_counted(key)) text += "signatures:   " + describe_left(key, left) + '\n';
  text += "file:         " + printable(key.path) + '\n';
  print(text);
  return status;
}

void add_show(Command keys) {
  auto [command, options] =
      keys.add("show", "Describe one key", "gpusign keys show release", run_keys_show);
  command.text("KEY", "", kAnyKey, options.name, Command::kRequired);
  command.flag("--json", "As a JSON object", options.json);
}

Exit run_keys_remove(const KeysOptions& options, const Context& context) {
  const Keyring& keyring = context.keyring;
  // A name is not decoded, so that a damaged key can be removed.
  const std::string name = keyring.contains(options.name)
                               ? options.name
                               : require_key(keyring, options.name, Need::kPublic).name;
  keyring.remove(name);
  say("removed key '" + name + "' from " + keyring.directory());
  return Exit::kOk;
}

void add_remove(Command keys) {
  auto [command, options] =
      keys.add("remove", "Delete a key for good", "gpusign keys remove release", run_keys_remove);
  command.text("NAME", "", "A name or fingerprint", options.name, Command::kRequired);
}

Exit run_keys_export(const KeysOptions& options, const Context& context) {
  if (options.encrypt && (!options.secret || options.raw)) {
    throw UsageError("--encrypt goes with --private, and not with --raw");
  }
  if (options.jwk && (options.raw || options.encrypt)) {
    throw UsageError("--jwk goes with neither --raw nor --encrypt");
  }
  const Keyring& keyring = context.keyring;
  const Need need = options.secret ? Need::kSecret : Need::kPublic;
  Key key = keyring.resolve(options.name, need);
  if (options.secret && key.algorithm->stateful()) {
    throw UsageError("refusing to export a private key: " + why_no_copy(*key.algorithm));
  }
  choose_encryption(context.keyring.cipher(), key, options.encrypt);

  OutputFile output("-");
  if (options.raw && output.is_terminal()) {
    throw UsageError("a raw key is binary; redirect the output to a file or a pipe");
  }
  if (keyring.owns("/dev/stdout")) throw UsageError("the output is a file of the keyring");
  if (output.target() && output.target() == identity_of(key.path)) {
    throw UsageError("refusing to write to standard output: it is also the key " + key.path);
  }
  if (options.secret) output.keep_private();
  if (options.raw) {
    output.write(as_text(options.secret ? Bytes(key.secret_key) : Bytes(key.public_key)));
  } else if (options.jwk) {
    output.write(as_text(key_jwk(key, need)));
  } else {
    output.write(
        as_text(options.secret ? private_key_pem(key, keyring.cipher()) : public_key_pem(key)));
  }
  output.commit();
  return Exit::kOk;
}

void add_export(Command keys) {
  auto [command, options] = keys.add("export", "Write a public key to stdout as PEM",
                                     "gpusign keys export release > release.pem", run_keys_export);
  command.text("KEY", "", kAnyKey, options.name, Command::kRequired);
  command.flag("--private", "The private key instead", options.secret);
  command.flag("--raw", "The scheme's own bytes instead of PEM", options.raw);
  command.flag("--jwk", "A JSON Web Key instead of PEM (ML-DSA only)", options.jwk);
  command.flag("--encrypt", "With --private: under a passphrase", options.encrypt);
}

Exit run_keys_import(const KeysOptions& options, const Context& context) {
  check_key_name(options.name);
  if (options.encrypt && options.decrypt) throw UsageError("give --encrypt or --decrypt, not both");
  const Algorithm* expected =
      options.algorithm.empty() ? nullptr : &algorithm_named(options.algorithm);
  const KeySource source(options.file, context.keyring.cipher());
  Key key = source.decode(expected);
  check_research(*key.algorithm, options.allow_research);
  key.name = options.name;
  const bool was_encrypted = key.encrypted;
  choose_encryption(context.keyring.cipher(), key,
                    options.encrypt || (was_encrypted && !options.decrypt));

  const Keyring& keyring = context.keyring;
  const std::optional<Key> earlier = keyring.add(key);
  if (earlier) check_earlier(*earlier, key, options);
  if (key.has_secret && !key.encrypted && !was_encrypted && !earlier &&
      keyring.cipher().has_given_passphrase()) {
    say("warning: the key is stored without a passphrase, since --encrypt was not given");
  }
  if (key.has_secret && source.exposed()) {
    say("warning: other users have access to the private key in " + key.path);
  }
  print(summary_line(key));
  return Exit::kOk;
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
  command.flag("--allow-research", "Accept an algorithm that has no standard",
               options.allow_research);
}

}  // namespace

void add_keys(Command root) {
  const Command keys = root.add_group("keys", "List, show, remove, export and import keys",
                                      "gpusign keys export release > release.pem");
  for (const auto add : {add_list, add_show, add_remove, add_export, add_import}) add(keys);
}

}  // namespace gpusign
