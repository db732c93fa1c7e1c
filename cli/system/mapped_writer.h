// Lets several threads fill one file of tmpfs at once. write(2) holds the file's lock while it
// allocates pages and copies, so more writers do not make it faster. Faults on a mapping need no
// such lock.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace gpusign {

// The part of a write that needs no turn, or empty. Any thread may call it, while the bytes last.
using UnfinishedWrite = std::function<void()>;

class MappedWriter {
 public:
  // A disk gains nothing, and a window could use up a limited address space.
  static bool suits(int fd);

  // `fd` is open for reading too, and nobody else can shorten its file. `name` is for messages.
  MappedWriter(int fd, std::string name) : fd_(fd), name_(std::move(name)) {}

  // Grows the file from its present `size` by room for `bytes`, and seeks past that. One thread at
  // a time. Both this and its result throw on failure.
  [[nodiscard]] UnfinishedWrite append(off_t size, std::string_view bytes);

 private:
  class Window;
  class Admission;

  void write_unmapped(off_t offset, std::string_view bytes) const;

  int fd_;
  std::string name_;
  std::shared_ptr<const Window> window_;

  std::mutex mutex_;
  std::condition_variable copier_left_;
  unsigned copiers_ = 0;
};

}  // namespace gpusign
