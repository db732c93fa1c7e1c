#include "cli/keys/keyring.h"

#include <dirent.h>
#include <pwd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>

#include "cli/keys/key_io.h"
#include "cli/output/output_file.h"
#include "cli/system/errors.h"
#include "cli/system/staged_file.h"
#include "cli/terminal/diagnostics.h"
#include "cli/terminal/suggestion.h"
#include "formats/keys/key_file.h"

namespace gpusign {
namespace {

constexpr std::string_view kPrivateSuffix = ".key";
constexpr std::string_view kPublicSuffix = ".pub";
constexpr size_t kMaxNameBytes = 128;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string default_directory() {
  if (std::string chosen = environment("GPUSIGN_KEYRING"); !chosen.empty()) return chosen;
  // The XDG specification has a relative path ignored.
  if (const std::string data = environment("XDG_DATA_HOME"); data.starts_with('/')) {
    return data + "/gpusign/keys";
  }
  std::string home = environment("HOME");
  if (home.empty()) {
    const passwd* user = getpwuid(geteuid());
    home = user != nullptr ? user->pw_dir : "/nonexistent";
  }
  return home + "/.local/share/gpusign/keys";
}

std::optional<std::string> key_name_of(std::string_view file_name) {
  if (!file_name.ends_with(kPrivateSuffix) && !file_name.ends_with(kPublicSuffix)) return {};
  file_name.remove_suffix(kPublicSuffix.size());
  if (!is_key_name(file_name)) return {};
  return std::string(file_name);
}

bool is_keyring_file(std::string_view file_name) {
  return key_name_of(file_name) || is_companion_name(file_name) || file_name == kKeyringLockName;
}

// A directory that cannot be entered is no fault of the key that was asked for.
bool is_there(const std::string& file) {
  try {
    return name_is_taken(file);
  } catch (const UsageError& error) {
    refuse_keyring(error);
  }
}

// Empty if there is no such directory.
std::vector<std::string> list_directory(const std::string& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(directory.c_str()), closedir);
  if (!stream && errno == ENOENT) return {};
  if (!stream) throw_path_failure("read", directory);
  std::vector<std::string> names;
  for (errno = 0; const dirent* entry = readdir(stream.get()); errno = 0) {
    names.emplace_back(entry->d_name);
  }
  if (errno != 0) throw_system_failure("read", directory);
  return names;
}

}  // namespace

bool is_key_name(std::string_view name) {
  const auto is_word = [](char c) { return is_alphanumeric(c) || c == '_'; };
  const auto is_allowed = [&](char c) {
    return is_word(c) || c == '.' || c == '-' || c == '+' || c == '@';
  };
  return !name.empty() && name.size() <= kMaxNameBytes && is_word(name.front()) &&
         std::all_of(name.begin(), name.end(), is_allowed) && !is_fingerprint(name);
}

void check_key_name(const std::string& name) {
  if (is_key_name(name)) return;
  if (is_fingerprint(name)) throw UsageError("a key's name may not look like a fingerprint");
  throw UsageError("'" + name + "' cannot name a key: use up to " + std::to_string(kMaxNameBytes) +
                   " ASCII letters, digits and _ . - + @, starting with a letter, digit or _");
}

void refuse_keyring(const std::exception& cause) {
  throw UsageError(cause.what() + std::string("; --keyring DIR chooses another keyring"));
}

Keyring::Keyring(const std::string& directory, const PassphraseOptions& passphrase)
    : directory_(directory.empty() ? default_directory() : directory), cipher_(passphrase) {
  while (directory_.size() > 1 && directory_.ends_with('/')) directory_.pop_back();
}

std::string Keyring::private_path(const std::string& name) const {
  return directory_ + '/' + name + std::string(kPrivateSuffix);
}

std::string Keyring::public_path(const std::string& name) const {
  return directory_ + '/' + name + std::string(kPublicSuffix);
}

std::string Keyring::companion_path(Companion kind, const Key& key) const {
  return directory_ + '/' + companion_name(kind, key.fingerprint);
}

bool Keyring::contains(const std::string& name) const {
  return is_key_name(name) && (has_secret(name) || is_there(public_path(name)));
}

bool Keyring::has_secret(const std::string& name) const { return is_there(private_path(name)); }

std::vector<std::string> Keyring::names() const {
  std::vector<std::string> names;
  try {
    for (const std::string& file_name : list_directory(directory_)) {
      if (auto name = key_name_of(file_name)) names.push_back(*name);
    }
  } catch (const UsageError& error) {
    refuse_keyring(error);
  }

  // Version order puts NAME-2 before NAME-10.
  std::sort(names.begin(), names.end(), [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::optional<Key> Keyring::load(const std::string& name, Need need) const {
  const std::string private_file = private_path(name);
  const std::string public_file = public_path(name);
  std::optional<Key> key;
  if (is_there(public_file)) key = KeySource(public_file, cipher_).decode_for(Need::kPublic);

  // A verifier that is shut out of the private file can do without it.
  const bool read_private =
      key && need == Need::kPublic ? may_access(private_file, R_OK) : has_secret(name);
  std::optional<KeySource> source;
  if (read_private) source.emplace(private_file, cipher_);
  if (source && need == Need::kPublic && source->encrypted()) {
    if (!key) {
      throw UsageError(private_file + " is encrypted, and has no " + name +
                       ".pub beside it; to add that, run: gpusign keys import " + name + ' ' +
                       private_file);
    }
    key->encrypted = true;
    key->path = private_file;
  } else if (source) {
    Key own = need == Need::kSecret ? source->decode_for(need) : source->decode_public_half();
    if (need == Need::kSecret && own.secret_key.empty()) {
      throw UsageError(private_file + " holds a public key; rename it to " + public_file);
    }
    if (key && !same_key(*key, own)) {
      throw UsageError(public_file + " does not match " + private_file +
                       "; remove the one that does not belong");
    }
    key = std::move(own);
  }
  if (key) {
    key->name = name;
    key->has_secret = has_secret(name);
  }
  return key;
}

bool Keyring::is_encrypted(const std::string& name) const {
  return has_secret(name) && KeySource(private_path(name), cipher_).encrypted();
}

const Keyring::Index& Keyring::index() const {
  const std::scoped_lock lock(index_mutex_);
  if (index_) return *index_;
  Index index;
  for (const std::string& name : names()) {
    // One sound file is enough to be found by. load() then reports what is wrong with the other.
    for (const std::string& path : {public_path(name), private_path(name)}) {
      try {
        if (!name_is_taken(path)) continue;
        const auto [entry, added] =
            index.try_emplace(KeySource(path, cipher_).decode_public_half().fingerprint, name);
        if (!added && has_secret(name) && !has_secret(entry->second)) entry->second = name;
        break;
      } catch (const UsageError& error) {
        say(std::string("warning: ") + error.what());
      }
    }
  }
  return index_.emplace(std::move(index));
}

std::optional<Key> Keyring::find(std::string_view name_or_fingerprint, Need need) const {
  if (is_key_name(name_or_fingerprint)) return load(std::string(name_or_fingerprint), need);
  if (!is_fingerprint(name_or_fingerprint)) return std::nullopt;

  const Index& names = index();
  const auto entry = names.find(lower_case(name_or_fingerprint));
  if (entry == names.end()) return std::nullopt;
  std::optional<Key> key = load(entry->second, need);
  // The name may have passed to another key since the index was built.
  if (key && key->fingerprint != entry->first) return std::nullopt;
  return key;
}

Key Keyring::resolve(const std::string& argument, Need need) const {
  return std::move(look_up(argument, need, false).front());
}

std::vector<Key> Keyring::resolve_all(const std::string& argument, Need need) const {
  return look_up(argument, need, need == Need::kPublic);
}

std::vector<Key> Keyring::look_up(const std::string& argument, Need need, bool may_be_set) const {
  std::optional<Key> key = find(argument, need);
  if (!key) {
    if (argument.find('/') == std::string::npos && !may_access(argument, F_OK)) {
      refuse_unknown(argument, true);
    }
    const KeySource source(argument, cipher_);
    if (may_be_set) {
      if (std::vector<Key> set = source.decode_set(); !set.empty()) return set;
    }
    key = source.decode_for(need);
    if (key->algorithm->stateful() && key->has_secret) {
      if (auto own = owns(argument) ? find(key->fingerprint, need) : std::nullopt) {
        key = std::move(own);
      } else if (need == Need::kSecret) {
        throw UsageError(argument + " is not a key of " + directory_ + ": " +
                         why_no_copy(*key->algorithm));
      }
    }
  }
  if (need == Need::kSecret && key->secret_key.empty()) {
    throw UsageError("'" + argument + "' is a public key; signing needs the private key");
  }
  return {std::move(*key)};
}

void Keyring::refuse_unknown(const std::string& name, bool may_be_file) const {
  const std::string problem =
      "no key '" + name + "' in " + directory_ + (may_be_file ? ", and no such file" : "");
  const std::vector<std::string> known = names();
  if (known.empty()) {
    throw UsageError(problem + "; that keyring " +
                     (name_is_taken(directory_) ? "is empty" : "does not exist yet") +
                     ": run 'gpusign keygen NAME' or 'gpusign keys import NAME FILE'");
  }
  throw UsageError(problem + did_you_mean(name, known) +
                   "; 'gpusign keys list' shows the keys there");
}

bool Keyring::owns(const std::string& path) const {
  for (const std::string& name : {path, final_name(path)}) {
    if (!is_keyring_file(last_component(name))) continue;
    const auto parent = status_of(directory_of(name));
    const auto own = status_of(directory_);
    if (parent && own && parent->st_dev == own->st_dev && parent->st_ino == own->st_ino) {
      return true;
    }
  }
  // A key file may itself be a link, hard or symbolic, to somewhere else. Only an existing file
  // small enough to be one is worth the search.
  static_assert(kMaxCompanionBytes >= kMaxKeyFileBytes);
  const std::optional<struct stat> status = status_of(path);
  if (!status || !S_ISREG(status->st_mode) || status->st_size > off_t{kMaxCompanionBytes}) {
    return false;
  }
  const FileIdentity target{status->st_dev, status->st_ino};
  try {
    return std::ranges::any_of(list_directory(directory_), [&](const std::string& file_name) {
      return is_keyring_file(file_name) && identity_of(directory_ + '/' + file_name) == target;
    });
  } catch (const UsageError&) {
    return false;  // A job need not have access to the keyring.
  }
}

}  // namespace gpusign
