#include "cli/system/descriptor.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "cli/system/errors.h"

namespace gpusign {
namespace {

std::string describe_failure(std::string_view action, const std::string& path, int error) {
  return "cannot " + std::string(action) + ' ' + path + ": " + describe_errno(error);
}

bool lies_in_path(int error) {
  constexpr std::array kErrors = {ENOENT, ENOTDIR, EISDIR,       EACCES,
                                  EPERM,  ELOOP,   ENAMETOOLONG, ENXIO};
  return std::ranges::count(kErrors, error) != 0;
}

}  // namespace

int write_fully(int fd, std::string_view bytes, std::optional<off_t> offset) {
  while (!bytes.empty()) {
    const ssize_t written = offset ? pwrite(fd, bytes.data(), bytes.size(), *offset)
                                   : ::write(fd, bytes.data(), bytes.size());
    if (written > 0) {
      if (offset) *offset += written;
      bytes.remove_prefix(written);
    } else if (written == 0) {
      return ENOSPC;
    } else if (errno == EAGAIN) {
      pollfd wanted{.fd = fd, .events = POLLOUT, .revents = 0};
      if (poll(&wanted, 1, -1) < 0 && errno != EINTR) return errno;
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

ssize_t read_fully(int fd, void* bytes, size_t size, off_t offset) {
  ssize_t done = 0;
  while (static_cast<size_t>(done) < size) {
    const ssize_t count = pread(fd, static_cast<char*>(bytes) + done, size - done, offset + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return -1;
    if (count > 0) done += count;
  }
  return done;
}

void throw_system_failure(std::string_view action, const std::string& path) {
  const int error = errno;
  throw std::runtime_error(describe_failure(action, path, error));
}

void throw_path_failure(std::string_view action, const std::string& path) {
  const int error = errno;
  if (lies_in_path(error)) throw UsageError(describe_failure(action, path, error));
  throw_system_failure(action, path);
}

void require_answer(const std::string& path) {
  if (!lies_in_path(errno)) throw_system_failure("examine", path);
}

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) return status;
  require_answer(path);
  return std::nullopt;
}

struct stat status_of(int fd) {
  struct stat status {};
  if (fstat(fd, &status) != 0) throw_system_failure("examine", "descriptor " + std::to_string(fd));
  return status;
}

bool may_access(const std::string& path, int mode) {
  if (faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) == 0) return true;
  if (errno != EROFS) require_answer(path);
  return false;
}

void throw_if_exhausted(std::string_view action, std::string_view path) {
  const int error = errno;
  if (error != EMFILE && error != ENFILE && error != ENOMEM) return;
  throw std::runtime_error(describe_failure(action, std::string(path), error));
}

}  // namespace gpusign
