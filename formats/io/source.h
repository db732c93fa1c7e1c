// Streams of input bytes: a file descriptor, and the filters that may be stacked on it.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "formats/io/buffer.h"
#include "formats/io/fault.h"
#include "formats/io/file_part.h"

namespace gpusign {

// Thrown by a read that cancel() has ended.
struct InputCancelled {};

using Clock = std::chrono::steady_clock;
inline constexpr Clock::time_point kNoDeadline = Clock::time_point::max();

class Source {
 public:
  enum class Outcome : uint8_t { kData, kTimeout, kEnd };

  virtual ~Source() = default;

  // Appends between 1 and `limit` bytes, as soon as there are any.
  Outcome read(Buffer& out, size_t limit, Clock::time_point deadline = kNoDeadline);
  // Appends `count` bytes; false if the input ends first.
  bool read_exactly(Buffer& out, size_t count);

  // Whether the input begins with `magic`. It consumes nothing, and reads only until it knows.
  bool starts_with(std::string_view magic);

 protected:
  virtual Outcome produce(Buffer& out, size_t limit, Clock::time_point deadline) = 0;

  [[nodiscard]] std::string_view peeked() const { return peeked_.view().substr(served_); }
  void drop_peeked() {
    served_ = peeked_.size();
    ended_ = false;
  }

 private:
  Buffer peeked_;
  size_t served_ = 0;
  bool ended_ = false;  // Remembered, or a terminal would wait for a second end of file.
};

// Part of a regular file, which any thread may read later.
struct FileRange {
  int fd = -1;
  uint64_t offset = 0;
  size_t size = 0;

  // Appends all of it, or throws InputDamage.
  void read(Buffer& out) const;

  // What it has of the bytes from `begin` up to `end`, which count from its start.
  [[nodiscard]] FileRange part(size_t begin, size_t end) const {
    end = std::min(end, size);
    begin = std::min(begin, end);
    return {fd, offset + begin, end - begin};
  }
};

// A place where text may be cut between records: `lead` bytes into a `marker`.
struct Border {
  // The offset of the last one in `text`, or 0.
  [[nodiscard]] size_t last_in(std::string_view text) const;

  std::string_view marker;
  size_t lead = 0;
};

inline constexpr Border kLineBorder = {"\n", 1};

// Sets a regular file's offset, or throws InputDamage.
void seek_to(int fd, uint64_t offset);

// A callback that sees every byte of an input once and in order, before any decoding.
using Tap = std::function<void(std::string_view)>;

class DescriptorSource : public Source {
 public:
  // With a `tap`, even a regular file is read as a stream.
  explicit DescriptorSource(int fd, Tap tap = {});

  void cancel() { cancelled_ = true; }

  // The methods below are for a regular file, whose size is taken once.
  [[nodiscard]] bool seekable() const { return file_size_ != 0; }
  [[nodiscard]] uint64_t position() const { return offset_ - peeked().size(); }
  [[nodiscard]] uint64_t bytes_left() const;
  [[nodiscard]] FileRange rest() const { return {fd_, position(), bytes_left()}; }

  // The next `size` bytes, or all that are left, without moving past them. They replace `out`.
  std::string_view peek(size_t size, Buffer& out) const;

  // Moves past the next `size` bytes without reading them.
  FileRange defer(size_t size);
  // Defers the bytes up to the first border after `target`. Nothing if none is within 1 MiB of it.
  std::optional<FileRange> defer_to_border(size_t target, Border border);
  void unread(size_t size);
  // Limits the file, before its first read, to what lies between the first border in `part` and the
  // first after it. Returns the offset of the first.
  uint64_t narrow(FilePart part, Border border);

 protected:
  Outcome produce(Buffer& out, size_t limit, Clock::time_point deadline) override;

 private:
  void seek(uint64_t offset);
  [[nodiscard]] uint64_t find_border(uint64_t from, uint64_t until, Border border) const;
  [[nodiscard]] bool wait(Clock::time_point deadline) const;

  int fd_;
  Tap tap_;
  std::optional<InputDamage> failure_;  // The constructor's; the first read throws it.
  uint64_t file_size_ = 0;
  uint64_t offset_ = 0;
  bool is_narrowed_ = false;
  std::atomic<bool> cancelled_ = false;
};

// Whether text begins with two ASCII characters in UTF-16. With no byte-order mark it is refused.
inline bool looks_like_utf16(std::string_view text) {
  return text.size() >= 4 && (text[0] == 0) != (text[1] == 0) && (text[0] == 0) == (text[2] == 0) &&
         (text[1] == 0) == (text[3] == 0);
}
inline constexpr const char* kUnmarkedUtf16 =
    "this looks like UTF-16 with no byte-order mark; save it as UTF-8";

// `inner` as UTF-8, if it begins with a byte-order mark of UTF-16; else null. What is not UTF-16
// becomes what is not UTF-8, and so costs one record.
std::unique_ptr<Source> utf16_source(Source& inner);

}  // namespace gpusign
