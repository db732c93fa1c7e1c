// The part of Keyring that adds and removes files.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "cli/keys/key_io.h"
#include "cli/keys/keyring.h"
#include "cli/output/output_file.h"
#include "cli/system/errors.h"
#include "cli/system/fatal_exit.h"
#include "cli/system/staged_file.h"

namespace gpusign {
namespace {

void create_directories(const std::string& directory) {
  if (name_is_taken(directory)) return;
  const std::string parent = directory_of(directory);
  create_directories(parent);
  if (mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST) {
    throw_path_failure("create", directory);
  }
  sync_directory(parent);
}

void create_keyring(const std::string& directory) {
  try {
    create_directories(directory);
  } catch (const UsageError& error) {
    refuse_keyring(error);
  }
}

// Held, until the descriptor closes, by whoever adds or removes files. Readers need no lock: a
// private key is there before its public one and goes after it, and each appears whole.
// NFS passes a lock to its server only for a regular file that is open for writing.
Descriptor lock_directory(const std::string& directory) {
  const std::string path = directory + '/' + std::string(kKeyringLockName);
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (!file) throw_path_failure("open", path);
  while (flock(file.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw_system_failure("lock", directory);
  }
  return file;
}

// Starts the write to disk, so that the syncs of many files can share it. sync() reports errors.
void fill(StagedFile& file, Bytes content) {
  file.write(as_text(content));
  sync_file_range(file.fd(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

struct StagedKey {
  void sync() {
    for (auto* file : {&private_file, &public_file, &state_file, &tree_file}) {
      if (*file) (*file)->sync();
    }
  }

  std::optional<StagedFile> private_file;
  std::optional<StagedFile> public_file;
  std::optional<StagedFile> state_file;
  std::optional<StagedFile> tree_file;
};

void stage_private(std::optional<StagedFile>& file, std::string path, Bytes content) {
  file.emplace(std::move(path), 0600).set_mode(0600);
  fill(*file, content);
}

// This is the one place that makes a state, and only a key that has never signed may get one.
// Another name for a key of this keyring shares the state that is there.
void stage_companions(const Keyring& keyring, const Key& key, StagedKey& staged) {
  if (!key.algorithm->stateful()) return;
  if (key.tree.empty()) {
    if (keyring.owns(key.path)) return;
    throw UsageError("refusing to import a private key: " + why_no_copy(*key.algorithm));
  }
  stage_private(staged.state_file, keyring.companion_path(Companion::kState, key),
                encode_state(key, 0));
  stage_private(staged.tree_file, keyring.companion_path(Companion::kTree, key),
                encode_companion(Companion::kTree, key, key.tree));
}

void require_state(const Keyring& keyring, const Key& key) {
  const std::string path = keyring.companion_path(Companion::kState, key);
  if (!name_is_taken(path)) refuse_companion(Companion::kState, path, key, "is missing");
}

}  // namespace

std::optional<Key> Keyring::add(const Key& key) const {
  return std::move(add(std::span(&key, 1)).front());
}

std::vector<std::optional<Key>> Keyring::add(std::span<const Key> keys) const {
  if (keys.empty()) return {};
  for (const Key& key : keys) check_key_name(key.name);
  create_keyring(directory_);

  // The slow part comes before the lock, so that many keys can be written at once.
  std::vector<StagedKey> staged(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const Key& key = keys[i];
    if (!key.secret_key.empty()) {
      stage_companions(*this, key, staged[i]);
      stage_private(staged[i].private_file, private_path(key.name), private_key_pem(key, cipher_));
    }
    fill(staged[i].public_file.emplace(public_path(key.name), 0644), public_key_pem(key));
  }
  for (StagedKey& key : staged) key.sync();

  std::vector<std::optional<Key>> earlier;
  {
    const Descriptor lock = lock_directory(directory_);
    for (size_t i = 0; i < keys.size(); ++i) {
      const std::string& name = keys[i].name;
      auto& [private_file, public_file, state_file, tree_file] = staged[i];
      const auto& holder =
          earlier.emplace_back(load(name, private_file ? Need::kSecret : Need::kPublic));
      if (holder && !same_key(*holder, keys[i])) continue;
      const Uninterrupted steps;
      if (state_file && tree_file) {
        state_file->publish_new();
        tree_file->publish_new();
        sync_directory(directory_);
      } else if (private_file && keys[i].algorithm->stateful()) {
        require_state(*this, keys[i]);
      }
      if (private_file && !has_secret(name)) private_file->publish_new();
      if (public_file && !name_is_taken(public_path(name))) public_file->publish_new();
    }
  }
  sync_directory(directory_);
  return earlier;
}

void Keyring::restore_public_file(const Key& key) const {
  const std::string path = public_path(key.name);
  if (name_is_taken(path) || !may_access(directory_, W_OK)) return;
  StagedFile file(path, 0644);
  fill(file, public_key_pem(key));
  file.sync();
  const Descriptor lock = lock_directory(directory_);
  const std::optional<Key> holder = load(key.name, Need::kSecret);
  if (!holder || !same_key(*holder, key) || name_is_taken(path)) return;
  file.publish_new();
  sync_directory(directory_);
}

void Keyring::add_tree(const Key& key) const {
  std::optional<StagedFile> file;
  stage_private(file, companion_path(Companion::kTree, key),
                encode_companion(Companion::kTree, key, key.tree));
  file.value().sync();
  file.value().publish_replacing();
  sync_directory(directory_);
}

// The public half, from whichever file will give it.
std::optional<Key> Keyring::identify(const std::string& name) const {
  for (const std::string& path : {private_path(name), public_path(name)}) {
    try {
      if (identity_of(path)) return KeySource(path, cipher_).decode_public_half();
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return std::nullopt;
}

void Keyring::remove(const std::string& name) const {
  const Descriptor lock = lock_directory(directory_);
  std::vector<std::string> paths = {public_path(name), private_path(name)};
  const std::optional<Key> key = has_secret(name) ? identify(name) : std::nullopt;
  // In doubt the state stays: left over it does no harm, and without it a key is dead.
  const auto may_share_key = [&](const std::string& other) {
    if (other == name || !has_secret(other)) return false;
    const std::optional<Key> held = identify(other);
    return !held || same_key(*held, key.value());
  };
  if (key && key->algorithm->stateful() && std::ranges::none_of(names(), may_share_key)) {
    paths.push_back(companion_path(Companion::kState, *key));
    paths.push_back(companion_path(Companion::kTree, *key));
  }
  const Uninterrupted steps;
  for (const std::string& path : paths) {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) throw_path_failure("remove", path);
  }
  sync_directory(directory_);
}

}  // namespace gpusign
