// Output that holds either its old content or the whole new one.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/system/mapped_writer.h"

namespace gpusign {

// What tells two names of one file apart from two files.
struct FileIdentity {
  dev_t device;
  ino_t inode;
  friend bool operator==(const FileIdentity&, const FileIdentity&) = default;
};

// For a regular file only. Follows links.
std::optional<FileIdentity> identity_of(const std::string& path);
std::optional<FileIdentity> identity_of(int fd);

// The name that writing to `path` creates or replaces: the end of its chain of symbolic links,
// which need not exist yet.
std::string final_name(const std::string& path);

// The same, absolute and free of links. Empty if its directory cannot be entered.
std::string real_name(const std::string& path);

// A file is written under no name, or a temporary one, and takes its own in commit(). Standard
// output ("" or "-"), devices and pipes are written directly. Failures throw.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  ~OutputFile();

  // The regular file that this output overwrites or appends to, if there is one.
  [[nodiscard]] std::optional<FileIdentity> target() const;
  // Whether commit() would replace a file that is not empty.
  [[nodiscard]] bool replaces_content() const;
  [[nodiscard]] bool is_terminal() const;
  // The name that it has until commit(), where the file system needs one. Else empty.
  [[nodiscard]] std::string temporary_name() const;

  void write(std::string_view bytes);
  // The same, but it may only make room. What it returns must be done before commit().
  [[nodiscard]] UnfinishedWrite begin_write(std::string_view bytes);
  // The file will have mode 0600.
  void keep_private();
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Checked, unbuffered writing to standard output.
void print(std::string_view text);

}  // namespace gpusign
