// File descriptors: ownership, complete reads and writes, and what a failed call means for the exit
// status.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpusign {

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// Goes on through signals, short writes and a full non-blocking pipe. Returns 0, or an errno.
// With an `offset` it writes there, and leaves the descriptor's own alone.
[[nodiscard]] int write_fully(int fd, std::string_view bytes, std::optional<off_t> offset = {});

// Fills `bytes` from `offset` on, as far as the file goes. Returns the count, or -1 with errno set.
[[nodiscard]] ssize_t read_fully(int fd, void* bytes, size_t size, off_t offset);

// Throws "cannot ACTION PATH: reason" for the current errno, as a failure of the system.
[[noreturn]] void throw_system_failure(std::string_view action, const std::string& path);

// Throws UsageError if errno blames the path (missing, forbidden and so on), else as above.
[[noreturn]] void throw_path_failure(std::string_view action, const std::string& path);

// Returns if errno says something about the path itself, after a failed call on it. Any other
// failure is no answer, and is thrown as a failure of the system.
void require_answer(const std::string& path);

// stat(2) and access(2). Each gives nothing, or false, only for such an answer.
std::optional<struct stat> status_of(const std::string& path);
struct stat status_of(int fd);
bool may_access(const std::string& path, int mode);

// Throws a failure of the system if errno says that descriptors or memory ran out. Call it before
// blaming an input for a failed call.
void throw_if_exhausted(std::string_view action, std::string_view path);

}  // namespace gpusign
