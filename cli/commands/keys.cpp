// gpusign keys: list, show, remove, export and import.
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/key_io.h"
#include "cli/keyring.h"
#include "cli/output_file.h"

namespace gpusign {
namespace {

Key require_key(Keyring& keyring, const std::string& name, Need need) {
  std::optional<Key> key = keyring.find(name, need);
  if (!key) {
    throw UsageError("no key '" + name + "' in " + keyring.directory() +
                     "; 'gpusign keys list' shows the keys there");
  }
  return std::move(*key);
}

std::string json_line(const Key& key) {
  const nlohmann::ordered_json object = {{"name", key.name},
                                         {"alg", key.algorithm->name},
                                         {"fingerprint", key.fingerprint},
                                         {"private", key.has_secret},
                                         {"path", key.path}};
  // A path need not be UTF-8.
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace

Exit run_keys_list(const KeysOptions& options) {
  const Keyring keyring(options.keyring);
  const std::vector<std::string> names = keyring.names();
  if (names.empty()) {
    say("no keys in " + keyring.directory() + "; make one with 'gpusign keygen NAME'");
  }

  Exit status = Exit::kOk;
  for (const std::string& name : names) {
    try {
      const std::optional<Key> key = keyring.load(name, Need::kPublic);
      if (!key) continue;  // Removed meanwhile.
      std::string line = options.json ? json_line(*key) : summary_line(*key);
      if (!options.json && !key->has_secret) line.insert(line.size() - 1, "  (public only)");
      print(line);
    } catch (const UsageError& error) {
      say(error.what());
      status = Exit::kBadInput;
    }
  }
  return status;
}

Exit run_keys_show(const KeysOptions& options) {
  Keyring keyring(options.keyring);
  const Key key = keyring.resolve(options.name, Need::kPublic);
  if (options.json) {
    print(json_line(key));
    return Exit::kOk;
  }
  std::string text = key.name.empty() ? "" : "name:         " + key.name + '\n';
  text += "algorithm:    " + std::string(key.algorithm->name) + '\n';
  text += "fingerprint:  " + key.fingerprint + '\n';
  text += key.has_secret ? "private key:  yes\n" : "private key:  no\n";
  text += "file:         " + printable(key.path) + '\n';
  print(text);
  return Exit::kOk;
}

Exit run_keys_remove(const KeysOptions& options) {
  Keyring keyring(options.keyring);
  // A name is not decoded, so that a damaged key can be removed.
  const std::string name = keyring.contains(options.name)
                               ? options.name
                               : require_key(keyring, options.name, Need::kPublic).name;
  keyring.remove(name);
  say("removed key '" + name + "' from " + keyring.directory());
  return Exit::kOk;
}

Exit run_keys_export(const KeysOptions& options) {
  Keyring keyring(options.keyring);
  const Key key = keyring.resolve(options.name, options.secret ? Need::kSecret : Need::kPublic);

  OutputFile output("-");
  if (options.raw && output.is_terminal()) {
    throw UsageError("a raw key is binary; redirect the output to a file or a pipe");
  }
  if (keyring.owns("/dev/stdout")) throw UsageError("the output is a file of the keyring");
  if (options.secret) output.keep_private();
  if (options.raw) {
    output.write(as_text(options.secret ? Bytes(key.secret_key) : Bytes(key.public_key)));
  } else {
    output.write(as_text(options.secret ? private_key_pem(key) : public_key_pem(key)));
  }
  output.commit();
  return Exit::kOk;
}

Exit run_keys_import(const KeysOptions& options) {
  check_key_name(options.name);
  const Algorithm* expected =
      options.algorithm.empty() ? nullptr : &algorithm_named(options.algorithm);
  const KeySource source(options.file);
  Key key = source.decode(expected);
  check_research(*key.algorithm, options.allow_research);
  key.name = options.name;

  const Keyring keyring(options.keyring);
  const std::optional<Key> earlier = keyring.add(key);
  if (earlier && !same_key(*earlier, key)) {
    throw UsageError("another " + std::string(earlier->algorithm->name) + " key is named '" +
                     key.name + "'; choose another name, or run 'gpusign keys remove " + key.name +
                     "'");
  }
  if (!key.secret_key.empty() && source.exposed()) {
    say("warning: other users have access to the private key in " + key.path);
  }
  print(summary_line(key));
  return Exit::kOk;
}

}  // namespace gpusign
