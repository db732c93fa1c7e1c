#include "cli/system/staged_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <vector>

#include "cli/system/errors.h"
#include "gpu/api/random_streams.h"
#include "gpu/text/encoding.h"

namespace gpusign {
namespace {

constexpr off_t kFlushBytes = off_t{32} << 20;
// Less is written sooner than its pages can be mapped.
constexpr size_t kLeastMappedBytes = size_t{1} << 20;

}  // namespace

StagedFile::StagedFile(std::string destination, mode_t mode, int base)
    : base_(base),
      destination_(std::move(destination)),
      file_(
          openat(base, directory_of(destination_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode)) {
  // Naming such a file takes /proc, which a chroot may lack.
  if (file_ && access(descriptor_path().c_str(), F_OK) == 0) return;

  std::string name = hidden_name();
  const Uninterrupted steps;
  const int fd = openat(base, name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
  if (fd < 0) throw_path_failure("create", destination_);
  file_ = Descriptor(fd);
  hidden_.emplace(base_, std::move(name));
}

std::string StagedFile::descriptor_path() const { return "/proc/self/fd/" + std::to_string(fd()); }

bool is_staged_name(std::string_view path) {
  const std::string_view name = last_component(path);
  return name.size() == std::string_view(".gpusign-0123456789abcdef.tmp").size() &&
         name.starts_with(".gpusign-") && name.ends_with(".tmp");
}

std::string StagedFile::hidden_name() const {
  std::array<uint8_t, 8> unique{};
  system_random(unique);
  return directory_of(destination_) + "/.gpusign-" + to_hex(unique) + ".tmp";
}

void StagedFile::write(std::string_view bytes) {
  errno = write_fully(fd(), bytes);
  if (errno != 0) throw_system_failure("write", destination_);
  size_ += static_cast<off_t>(bytes.size());
  if (size_ - flushed_ >= kFlushBytes) {
    // Lets the disk work beside the job instead of after it. Only a hint: sync() reports errors.
    sync_file_range(fd(), flushed_, size_ - flushed_, SYNC_FILE_RANGE_WRITE);
    flushed_ = size_;
  }
}

UnfinishedWrite StagedFile::begin_write(std::string_view bytes) {
  const bool large = bytes.size() >= kLeastMappedBytes;
  if (large && !mapped_ && !hidden_ && MappedWriter::suits(fd())) {
    mapped_.emplace(fd(), destination_);
  }
  if (!large || !mapped_) {
    write(bytes);
    return {};
  }
  return mapped_->append(std::exchange(size_, size_ + static_cast<off_t>(bytes.size())), bytes);
}

void StagedFile::set_mode(mode_t mode) {
  if (fchmod(fd(), mode) != 0) throw_system_failure("set the mode of", destination_);
}

void StagedFile::inherit_access(const struct stat& existing) {
  // Only root can keep the owner. Rights given to one group must not pass to another.
  const bool same_group = fchown(fd(), existing.st_uid, existing.st_gid) == 0 ||
                          fchown(fd(), static_cast<uid_t>(-1), existing.st_gid) == 0;
  mode_t mode = existing.st_mode & (same_group ? 0777 : 0707);
  // With an ACL, the mode's group bits are its mask, and not the group's rights.
  std::vector<char> acl(XATTR_SIZE_MAX);
  for (const char* kind : {"system.posix_acl_access", "system.nfs4_acl"}) {
    const ssize_t size = getxattr(destination_.c_str(), kind, acl.data(), acl.size());
    const auto is_absent = [] { return errno == ENODATA || errno == ENOTSUP; };
    if (size < 0 && errno == ENOTSUP) continue;
    if (size < 0 && !is_absent()) throw_system_failure("read the ACL of", destination_);
    // The directory's default ACL may have given the new file one that the old did not have.
    const bool copied = size < 0 ? fremovexattr(fd(), kind) == 0 || is_absent()
                                 : same_group && fsetxattr(fd(), kind, acl.data(), size, 0) == 0;
    if (!copied) mode &= 0700;
    if (copied && size >= 0) return;  // That has set the mode too.
  }
  // Where the file system has no modes this fails, and the file stays private.
  fchmod(fd(), mode);
}

void StagedFile::sync() {
  if (fsync(fd()) != 0) throw_system_failure("write", destination_);
}

void StagedFile::publish_replacing() {
  const Uninterrupted steps;
  if (!hidden_) {  // Only rename can replace, and it needs a name to start from.
    const std::string source = descriptor_path();
    std::string name = hidden_name();
    if (linkat(AT_FDCWD, source.c_str(), base_, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw_system_failure("create", destination_);
    }
    hidden_.emplace(base_, std::move(name));
  }
  if (renameat(base_, hidden_->path().c_str(), base_, destination_.c_str()) != 0) {
    throw_system_failure("create", destination_);
  }
  hidden_->disown();
  hidden_.reset();
}

void StagedFile::publish_new() {
  const std::string source = hidden_ ? hidden_->path() : descriptor_path();
  if (linkat(base_, source.c_str(), base_, destination_.c_str(), AT_SYMLINK_FOLLOW) == 0) return;
  if (errno != EPERM && errno != ENOTSUP && errno != ENOSYS) {
    throw_system_failure("create", destination_);
  }
  // The file system has no hard links, so the lock alone keeps the name free until the rename.
  if (name_is_taken(destination_)) {
    throw UsageError("cannot create " + destination_ + ": it exists");
  }
  publish_replacing();
}

bool name_is_taken(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0) return true;
  if (errno != ENOENT) throw_path_failure("read", path);
  return false;
}

std::string directory_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

void sync_directory(const std::string& directory, int base) {
  const Descriptor file(openat(base, directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (file && fsync(file.get()) == 0) return;
  // A write-only directory cannot be opened, and some file systems do not sync directories.
  if (errno != (file ? EINVAL : EACCES)) throw_system_failure("sync", directory);
}

}  // namespace gpusign
