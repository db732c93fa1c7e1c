// A file that gets its name only when it is whole and on disk.
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "cli/system/descriptor.h"
#include "cli/system/fatal_exit.h"
#include "cli/system/mapped_writer.h"

namespace gpusign {

// A file that has no name until it is published, so that even SIGKILL leaves nothing. Where the
// file system cannot do that it has a hidden name, which only SIGKILL can leave. Failures throw.
class StagedFile {
 public:
  // `mode` is narrowed by the umask. A relative `destination` starts at the directory `base`.
  StagedFile(std::string destination, mode_t mode, int base = AT_FDCWD);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  [[nodiscard]] int fd() const { return file_.get(); }
  // The hidden name, or empty if the file has none.
  [[nodiscard]] std::string temporary_name() const { return hidden_ ? hidden_->path() : ""; }

  void write(std::string_view bytes);
  // A write that may only make room. What it returns must be done before sync().
  [[nodiscard]] UnfinishedWrite begin_write(std::string_view bytes);
  // Gives the file exactly this mode, whatever the umask.
  void set_mode(mode_t mode);

  // The owner, mode and ACL of the file at the destination, or else less than those allow.
  void inherit_access(const struct stat& existing);
  void sync();

  // Give the file its name, after sync(). The name is durable after sync_directory().
  void publish_replacing();
  void publish_new();  // Fails if the name is taken. The caller holds the keyring's lock.

 private:
  [[nodiscard]] std::string descriptor_path() const;
  [[nodiscard]] std::string hidden_name() const;

  int base_;
  std::string destination_;
  std::optional<TemporaryName> hidden_;
  Descriptor file_;
  std::optional<MappedWriter> mapped_;
  off_t size_ = 0;
  off_t flushed_ = 0;
};

// A dangling link counts, and reading it will say what is wrong.
bool name_is_taken(const std::string& path);

// The part of a path before its last component; "." for a bare name.
std::string directory_of(const std::string& path);

inline std::string_view last_component(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

void sync_directory(const std::string& directory, int base = AT_FDCWD);

// Whether it is a name that a StagedFile may have for a while.
bool is_staged_name(std::string_view path);

}  // namespace gpusign
