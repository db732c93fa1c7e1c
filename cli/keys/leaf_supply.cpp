#include "cli/keys/leaf_supply.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "cli/system/descriptor.h"
#include "cli/system/errors.h"

namespace gpusign {
namespace {

// Nothing here creates a file: a state that is gone must stay gone.
Descriptor open_companion(Companion kind, const std::string& path, const Key& key, int access) {
  Descriptor file(open(path.c_str(), access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file && errno == ENOENT) refuse_companion(kind, path, key, "is missing");
  if (!file) throw_path_failure("open", path);
  return file;
}

// The state, locked for as long as this lives. It is changed in place and never replaced, so the
// lock and the count are those of one inode, whichever link led to it.
class LockedState {
 public:
  LockedState(const Keyring& keyring, const Key& key, int access)
      : key_(key),
        path_(keyring.companion_path(Companion::kState, key)),
        file_(open_companion(Companion::kState, path_, key, access)) {
    while (flock(file_.get(), access == O_RDONLY ? LOCK_SH : LOCK_EX) != 0) {
      if (errno != EINTR) throw_system_failure("lock", path_);
    }
  }

  [[nodiscard]] uint32_t next_index(uint32_t at_least = 0) const {
    const uint32_t next = read_next_index(file_.get(), path_, key_);
    if (next < at_least) {
      refuse_companion(Companion::kState, path_, key_, "went back while it was in use");
    }
    return next;
  }

  void refuse_if_shared() const {
    struct stat status {};
    if (fstat(file_.get(), &status) != 0) throw_system_failure("read", path_);
    if ((status.st_mode & 0022) == 0) return;
    throw UsageError(path_ + ": other users can change this key's state; run: chmod 600 " + path_);
  }

  // One write within one sector. Should a disk tear even that, the checksum stops the key.
  void advance_to(uint32_t next) const {
    errno = write_fully(file_.get(), as_text(encode_state(key_, next)));
    if (errno != 0 || fsync(file_.get()) != 0) throw_system_failure("write", path_);
  }

 private:
  const Key& key_;
  std::string path_;
  Descriptor file_;
};

}  // namespace

uint32_t signatures_left(const Keyring& keyring, const Key& key) {
  return key.algorithm->leaves() - LockedState(keyring, key, O_RDONLY).next_index();
}

LeafSupply::LeafSupply(const Keyring& keyring, const Key& key, std::atomic<uint32_t>& seen)
    : keyring_(keyring), key_(key), seen_(seen) {
  key_.drop_secrets();
  reserve(0);
  const std::string path = keyring.companion_path(Companion::kTree, key);
  tree_ = read_tree(open_companion(Companion::kTree, path, key, O_RDONLY).get(), path, key);
}

// The file is opened anew each time, so a key that has been removed stops signing.
LeafSupply::Range LeafSupply::reserve(size_t wanted) {
  const std::scoped_lock lock(mutex_);
  const LockedState state(keyring_, key_, O_RDWR);
  const uint32_t first = state.next_index(seen_);
  state.refuse_if_shared();
  const auto count =
      static_cast<uint32_t>(std::min<size_t>(wanted, key_.algorithm->leaves() - first));
  if (count != 0) state.advance_to(first + count);
  seen_ = first + count;
  return {first, count};
}

std::string LeafSupply::give(Batch& batch, std::span<Item* const> items) {
  Range range{};
  try {
    range = reserve(items.size());
  } catch (const UsageError& error) {
    return error.what();
  }
  for (uint32_t i = 0; i < range.count; ++i) give_leaf(batch, *items[i], tree_, range.first + i);
  if (range.count == items.size()) return {};
  return "key '" + key_.name + "' is spent: all its " + std::to_string(key_.algorithm->leaves()) +
         " signatures are used; make a new key";
}

}  // namespace gpusign
