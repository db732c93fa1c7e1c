#include "cli/pipeline/root.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "cli/diagnostics.h"

namespace gpusign {
namespace {

using PathBuffer = std::array<char, PATH_MAX>;

constexpr int kDirectoryFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

RootFile refuse(std::string problem) {
  RootFile file;
  file.problem = std::move(problem);
  return file;
}

RootFile refuse_errno() { return refuse(describe_errno(errno)); }

bool same_time(const timespec& a, const timespec& b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

}  // namespace

bool RootFile::unchanged_since(const struct stat& earlier) const {
  struct stat now {};
  return fstat(descriptor.get(), &now) == 0 && now.st_dev == earlier.st_dev &&
         now.st_ino == earlier.st_ino && now.st_size == earlier.st_size &&
         same_time(now.st_mtim, earlier.st_mtim) && same_time(now.st_ctim, earlier.st_ctim);
}

Root::Root(const std::string& directory) {
  PathBuffer resolved;
  if (realpath(directory.c_str(), resolved.data()) != nullptr) {
    directory_ = Descriptor(::open(resolved.data(), kDirectoryFlags));
  }
  if (!directory_) {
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

// No step follows a link, so one that is swapped in after the check leads nowhere.
RootFile Root::open_resolved(char* relative) const {
  Descriptor below;
  int parent = directory_.get();
  while (char* slash = std::strchr(relative, '/')) {
    *slash = '\0';
    const int next = openat(parent, relative, kDirectoryFlags);
    if (next < 0) return refuse_errno();
    below = Descriptor(next);
    parent = next;
    relative = slash + 1;
  }

  // Merely opening a FIFO or a device can have effects, so look first.
  RootFile file;
  if (fstatat(parent, relative, &file.status, AT_SYMLINK_NOFOLLOW) != 0) return refuse_errno();
  if (!S_ISREG(file.status.st_mode)) return refuse("it is not a regular file");
  const int fd =
      openat(parent, relative, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (fd < 0) return refuse_errno();
  file.descriptor = Descriptor(fd);
  if (!file.unchanged_since(file.status)) return refuse("it changed while it was read");
  return file;
}

}  // namespace gpusign
