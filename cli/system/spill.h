// Bytes that are written now and read back later, in the same order.
#pragma once

#include <optional>

#include "cli/system/temporary_file.h"
#include "gpu/text/simd.h"

namespace gpusign {

// The first `memory_bytes` stay in memory, and the rest go to a file with no name under $TMPDIR.
// All is written before any is read. Failures throw.
class Spill {
 public:
  explicit Spill(size_t memory_bytes) : memory_bytes_(memory_bytes) {}

  void write(std::string_view bytes);
  // The next `size` bytes, which are there. They last until the next call.
  std::string_view read(size_t size);

  // Write and read a plain value, or bytes with their length.
  template <class T>
  void write_value(const T& value) {
    write({reinterpret_cast<const char*>(&value), sizeof value});
  }
  template <class T>
  T read_value() {
    return load_unaligned<T>(read(sizeof(T)).data());
  }
  void write_sized(std::string_view bytes) {
    write_value(bytes.size());
    write(bytes);
  }
  std::string_view read_sized() { return read(read_value<size_t>()); }

  [[nodiscard]] uint64_t bytes_left() const { return written_ - read_; }

 private:
  void write_file(std::string_view bytes);
  void refill(size_t size);

  const size_t memory_bytes_;
  uint64_t written_ = 0;
  uint64_t read_ = 0;

  Buffer window_;        // What is read next: at first, the part that stayed in memory.
  size_t consumed_ = 0;  // Of the window.
  Buffer pending_;       // What follows the file's bytes.
  std::optional<TemporaryFile> file_;
  uint64_t file_size_ = 0;
  uint64_t file_read_ = 0;
};

}  // namespace gpusign
