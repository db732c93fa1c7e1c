#include "cli/job/root.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "cli/system/errors.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

using PathBuffer = std::array<char, PATH_MAX>;

constexpr int kDirectoryFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;
constexpr int kFileFlags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
constexpr size_t kStreamBufferBytes = size_t{64} << 10;

RootFile refuse(std::string problem) {
  RootFile file;
  file.problem = std::move(problem);
  return file;
}

RootFile refuse_errno() {
  throw_if_exhausted("open", "a file");
  return refuse(describe_errno(errno));
}

bool same_time(const timespec& a, const timespec& b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

}  // namespace

std::string RootFile::change_since(const struct stat& earlier) const {
  struct stat now {};
  if (fstat(descriptor.get(), &now) != 0) return describe_errno(errno);
  const bool same = now.st_dev == earlier.st_dev && now.st_ino == earlier.st_ino &&
                    now.st_size == earlier.st_size && same_time(now.st_mtim, earlier.st_mtim) &&
                    same_time(now.st_ctim, earlier.st_ctim);
  return same ? "" : kChangedWhileRead;
}

std::string RootFile::stream(const struct stat& expected,
                             const std::function<void(Bytes)>& sink) const {
  std::array<uint8_t, kStreamBufferBytes> buffer;
  off_t total = 0;
  for (;;) {
    const ssize_t size = pread(descriptor.get(), buffer.data(), buffer.size(), total);
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return describe_errno(errno);
    total += size;
    if (size == 0 || total > expected.st_size) break;
    sink(Bytes(buffer.data(), size));
    // A short read that ends at the expected size has met the end, which saves a call.
    if (total == expected.st_size && static_cast<size_t>(size) < buffer.size()) break;
  }
  return total == expected.st_size ? change_since(expected) : kChangedWhileRead;
}

std::string RootFile::read_part(uint64_t offset, size_t size, uint8_t* out) const {
  const size_t asked = size + (offset + size == static_cast<uint64_t>(status.st_size) ? 1 : 0);
  for (size_t done = 0;;) {
    const ssize_t count =
        pread(descriptor.get(), out + done, asked - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return describe_errno(errno);
    done += count;
    if (count == 0 || done >= size) return done == size ? "" : kChangedWhileRead;
  }
}

Descriptor enter_directory(int parent, const char* name, bool follows_link) {
  return Descriptor(openat(parent, name, kDirectoryFlags | (follows_link ? 0 : O_NOFOLLOW)));
}

Descriptor open_for_reading(int parent, const char* name, bool follows_link) {
  return Descriptor(openat(parent, name, kFileFlags | (follows_link ? 0 : O_NOFOLLOW)));
}

Root::Root(const std::string& directory) {
  PathBuffer resolved;
  if (realpath(directory.c_str(), resolved.data()) != nullptr) {
    directory_ = enter_directory(AT_FDCWD, resolved.data());
  }
  if (!directory_) {
    throw_if_exhausted("open", directory);
    const std::string reason = describe_errno(errno);
    throw UsageError("cannot use " + directory + " as the root directory: " + reason);
  }
  prefix_ = resolved.data();
  if (prefix_.back() != '/') prefix_ += '/';
}

RootFile Root::open(std::string_view path) const {
  if (path.empty()) return refuse("the name is empty");
  if (path.find('\0') != std::string_view::npos) return refuse("the name has a zero byte");

  const std::string_view base = path.front() == '/' ? std::string_view() : prefix_;
  PathBuffer joined;
  if (base.size() + path.size() >= joined.size()) return refuse(describe_errno(ENAMETOOLONG));
  *std::copy(path.begin(), path.end(), std::copy(base.begin(), base.end(), joined.begin())) = '\0';

  PathBuffer resolved;
  if (realpath(joined.data(), resolved.data()) == nullptr) return refuse_errno();
  const std::string_view target = resolved.data();
  if (std::string_view(prefix_).substr(0, prefix_.size() - 1) == target || prefix_ == target) {
    return refuse("it is not a regular file");
  }
  if (!target.starts_with(prefix_)) return refuse("it is outside the root directory (see -C)");
  return open_resolved(&resolved[prefix_.size()]);
}

std::optional<std::string> Root::relative(std::string_view path) const {
  if (!path.starts_with('/')) return canonical_path(path);
  if (path.starts_with(prefix_)) return canonical_path(path.substr(prefix_.size()));

  // The way to the root may have links, as $PWD often does.
  const struct stat root = status_of(descriptor());
  for (size_t end = 1; end <= path.size(); ++end) {
    if (end < path.size() && path[end] != '/') continue;
    const std::optional<struct stat> step = status_of(std::string(path.substr(0, end)));
    if (!step) break;
    if (step->st_dev == root.st_dev && step->st_ino == root.st_ino) {
      return canonical_path(path.substr(end));
    }
  }
  return std::nullopt;
}

// No step follows a link, so one that is swapped in after the check leads nowhere.
RootFile Root::open_resolved(char* relative) const {
  Descriptor below;
  int parent = directory_.get();
  while (char* slash = std::strchr(relative, '/')) {
    *slash = '\0';
    Descriptor next = enter_directory(parent, relative);
    if (!next) return refuse_errno();
    below = std::move(next);
    parent = below.get();
    relative = slash + 1;
  }

  // Merely opening a FIFO or a device can have effects, so look first.
  RootFile file;
  if (fstatat(parent, relative, &file.status, AT_SYMLINK_NOFOLLOW) != 0) return refuse_errno();
  if (!S_ISREG(file.status.st_mode)) return refuse("it is not a regular file");
  file.descriptor = open_for_reading(parent, relative);
  if (!file.descriptor) return refuse_errno();
  std::string problem = file.change_since(file.status);
  return problem.empty() ? std::move(file) : refuse(std::move(problem));
}

}  // namespace gpusign
