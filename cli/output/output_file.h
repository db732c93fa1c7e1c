// Output that holds either its old content or the whole new one.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/system/mapped_writer.h"
#include "cli/system/staged_file.h"

namespace gpusign {

// What tells two names of one file apart from two files.
struct FileIdentity {
  dev_t device;
  ino_t inode;
  friend bool operator==(const FileIdentity&, const FileIdentity&) = default;
};

// The identity of the regular file at `path`, if there is one. Follows links.
std::optional<FileIdentity> identity_of(const std::string& path);
std::optional<FileIdentity> identity_of(int fd);

// The name that writing to `path` creates or replaces: the end of its chain of symbolic links,
// which need not exist yet.
std::string final_name(const std::string& path);

// That name made absolute and free of links. Empty if its directory cannot be entered.
std::string real_name(const std::string& path);

// A file is written under no name, or a temporary one, and takes its own in commit(). Standard
// output ("" or "-"), devices and pipes are written directly. Failures throw.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);

  // The regular file that this output overwrites or appends to, if there is one.
  [[nodiscard]] std::optional<FileIdentity> target() const { return target_; }
  // Whether commit() would replace a file that is not empty.
  [[nodiscard]] bool replaces_content() const { return replaces_content_; }
  [[nodiscard]] bool is_staged() const { return staged_.has_value(); }
  [[nodiscard]] bool is_terminal() const { return direct_ && isatty(direct_.get()) != 0; }

  // The name that it has until commit(), where the file system needs one. Else empty.
  [[nodiscard]] std::string temporary_name() const {
    return staged_ ? staged_->temporary_name() : "";
  }

  void write(std::string_view bytes);

  // A write that may only make room. What it returns must be done before commit().
  [[nodiscard]] UnfinishedWrite begin_write(std::string_view bytes);

  // The file will have mode 0600.
  void keep_private();

  void commit();

 private:
  void open_path(const std::string& destination);

  std::string name_;  // For messages.
  std::string directory_;
  std::optional<FileIdentity> target_;
  bool replaces_content_ = false;
  // Where the bytes go. Exactly one of these is in use.
  std::optional<StagedFile> staged_;
  Descriptor direct_;
};

// Checked, unbuffered writing to standard output.
void print(std::string_view text);

}  // namespace gpusign
