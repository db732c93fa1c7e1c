#include "cli/output/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <filesystem>

#include "cli/system/errors.h"
#include "cli/system/staged_file.h"

namespace gpusign {
namespace {

constexpr int kMaxLinks = 40;        // The kernel's own limit.
constexpr int kPipeBytes = 1 << 20;  // The most that a user gets by default.
constexpr mode_t kPrivateMode = 0600;
constexpr const char* kStandardOutput = "standard output";

std::optional<FileIdentity> identity_if_regular(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

// The descriptor that a name such as /dev/fd/3 stands for. Opening that name anew would lose the
// offset and append mode that the shell set up.
std::optional<int> named_descriptor(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view prefix : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(prefix)) continue;
    const char* end = path.data() + path.size();
    int fd = 0;
    const std::from_chars_result result = std::from_chars(path.data() + prefix.size(), end, fd);
    if (result.ec == std::errc() && result.ptr == end) return fd;
  }
  return std::nullopt;
}

// NFS may keep a write error until some descriptor of the file is closed.
void collect_write_errors(int fd, const std::string& name) {
  if (!identity_of(fd)) return;
  const int copy = dup(fd);
  if (copy < 0 || close(copy) != 0) throw_system_failure("write", name);
}

// The rename comes after the whole job, so whatever would stop it is looked for now.
void check_replaceable(const std::string& name, const std::string& destination,
                       const struct stat& existing) {
  // A rename would get past the protection that a read-only file was given.
  if (access(name.c_str(), W_OK) != 0) throw_path_failure("write", name);
  struct statx more {};
  if (statx(AT_FDCWD, name.c_str(), 0, 0, &more) != 0) require_answer(name);
  const std::optional<struct stat> parent = status_of(directory_of(destination));
  const uid_t user = geteuid();
  const bool is_mounted = (more.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
  if (is_mounted || (parent && (parent->st_mode & S_ISVTX) != 0 && user != 0 &&
                     user != parent->st_uid && user != existing.st_uid)) {
    throw UsageError("cannot replace " + name + " whole: it is " +
                     (is_mounted ? "a mount point" : "another user's, in a sticky directory") +
                     "; redirect standard output to it, or choose another name");
  }
}

}  // namespace

std::optional<FileIdentity> identity_of(const std::string& path) {
  const std::optional<struct stat> status = status_of(path);
  return status ? identity_if_regular(*status) : std::nullopt;
}

std::optional<FileIdentity> identity_of(int fd) { return identity_if_regular(status_of(fd)); }

std::string final_name(const std::string& path) {
  std::filesystem::path name = path;
  for (int links = 0; links < kMaxLinks && !named_descriptor(name.native()); ++links) {
    std::array<char, PATH_MAX> target;
    const ssize_t size = readlink(name.c_str(), target.data(), target.size());
    if (size < 0 && errno != EINVAL) require_answer(path);
    if (size < 0) break;
    name = name.parent_path() / std::string_view(target.data(), size);
  }
  return name;
}

std::string real_name(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::path name = fs::absolute(final_name(path), error);
  if (!error) name = fs::weakly_canonical(name, error);
  errno = error.value();
  if (error) require_answer(path);
  return name;
}

OutputFile::OutputFile(const std::string& path) {
  const bool standard = path.empty() || path == "-";
  name_ = standard ? kStandardOutput : path;
  const std::string destination = standard ? "/dev/stdout" : final_name(path);
  if (const std::optional<int> fd = named_descriptor(destination)) {
    direct_ = Descriptor(fcntl(*fd, F_DUPFD_CLOEXEC, 0));
    if (!direct_) throw UsageError("cannot write " + name_ + ": that descriptor is not open");
    target_ = identity_of(*fd);
  } else {
    open_path(destination);
  }
  // A larger pipe means fewer switches between us and the reader. Refusal does no harm.
  if (direct_ && fcntl(direct_.get(), F_GETPIPE_SZ) < kPipeBytes) {
    fcntl(direct_.get(), F_SETPIPE_SZ, kPipeBytes);
  }
}

void OutputFile::open_path(const std::string& destination) {
  struct stat existing {};
  if (stat(name_.c_str(), &existing) != 0) {
    if (errno != ENOENT || destination.ends_with('/')) throw_path_failure("create", name_);
    staged_.emplace(destination, 0666);
  } else if (S_ISREG(existing.st_mode)) {
    check_replaceable(name_, destination, existing);
    target_ = identity_if_regular(existing);
    replaces_content_ = existing.st_size != 0;
    staged_.emplace(destination, kPrivateMode).inherit_access(existing);
  } else {
    direct_ = Descriptor(open(name_.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
    if (!direct_) throw_path_failure("write", name_);
  }
  directory_ = directory_of(destination);
}

void OutputFile::write(std::string_view bytes) {
  if (staged_) {
    staged_->write(bytes);
    return;
  }
  errno = write_fully(direct_.get(), bytes);
  if (errno != 0) throw_system_failure("write", name_);
}

UnfinishedWrite OutputFile::begin_write(std::string_view bytes) {
  if (staged_) return staged_->begin_write(bytes);
  write(bytes);
  return {};
}

void OutputFile::keep_private() {
  if (staged_) {
    staged_->set_mode(kPrivateMode);
    return;
  }
  // The shell made this file, under the user's umask.
  if (target_ && fchmod(direct_.get(), kPrivateMode) != 0) {
    throw_system_failure("set the mode of", name_);
  }
}

void OutputFile::commit() {
  if (staged_) {
    staged_->sync();
    staged_->publish_replacing();
    sync_directory(directory_);
    return;
  }
  collect_write_errors(direct_.get(), name_);
}

void print(std::string_view text) {
  errno = write_fully(STDOUT_FILENO, text);
  if (errno != 0) throw_system_failure("write", kStandardOutput);
  collect_write_errors(STDOUT_FILENO, kStandardOutput);
}

}  // namespace gpusign
