#include "formats/io/source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "formats/text/unicode.h"

namespace gpusign {
namespace {

constexpr size_t kPeekBytes = 256;
constexpr size_t kFirstSearchBytes = 4096;
constexpr size_t kLastSearchBytes = size_t{1} << 20;
constexpr int kPipeBytes = 1 << 20;  // The most that Linux grants by default.
constexpr std::chrono::milliseconds kCancelInterval(50);

InputDamage failed_read() {
  return {{Fault::kUnreadable, "cannot read the input: " + std::system_category().message(errno)}};
}

InputDamage shrunken_file() { return {{Fault::kUnreadable, "the file shrank while it was read"}}; }

class Utf16Source : public Source {
 public:
  explicit Utf16Source(Source& inner)
      : inner_(inner), big_endian_(inner.starts_with(kUtf16BigMark)) {}

 protected:
  Outcome produce(Buffer& out, size_t limit, Clock::time_point deadline) override {
    while (given_ == text_.size()) {
      const Outcome outcome = inner_.read(units_, kStepBytes, deadline);
      if (outcome == Outcome::kTimeout) return outcome;
      if (outcome == Outcome::kEnd && units_.empty()) return outcome;
      text_.clear();
      given_ = 0;
      if (outcome == Outcome::kEnd) {
        units_.clear();
        text_.push_back(kNotUtf8);
      } else {
        transcode();
      }
    }
    const std::string_view part = text_.view().substr(given_, limit);
    out.append(part);
    given_ += part.size();
    return Outcome::kData;
  }

 private:
  static constexpr size_t kStepBytes = size_t{64} << 10;
  static constexpr char kNotUtf8 = '\xff';

  // Leaves an unfinished character in units_.
  void transcode() {
    std::string_view rest = units_.view();
    char* const out = text_.room(2 * rest.size());
    text_.commit(utf16_to_utf8(rest, big_endian_, out) - out);
    units_.keep_last(rest.size());
  }

  Source& inner_;
  bool big_endian_;
  Buffer units_;
  Buffer text_;
  size_t given_ = 0;
};

}  // namespace

Source::Outcome Source::read(Buffer& out, size_t limit, Clock::time_point deadline) {
  if (const std::string_view part = peeked().substr(0, limit); !part.empty()) {
    out.append(part);
    served_ += part.size();
    return Outcome::kData;
  }
  return ended_ ? Outcome::kEnd : produce(out, limit, deadline);
}

bool Source::read_exactly(Buffer& out, size_t count) {
  const size_t goal = out.size() + count;
  while (out.size() < goal) {
    if (read(out, goal - out.size()) == Outcome::kEnd) return false;
  }
  return true;
}

bool Source::starts_with(std::string_view magic) {
  while (!ended_ && peeked().size() < magic.size() && magic.starts_with(peeked())) {
    ended_ = produce(peeked_, kPeekBytes, kNoDeadline) == Outcome::kEnd;
  }
  return peeked().starts_with(magic);
}

void FileRange::read(Buffer& out) const {
  char* to = out.room(size);
  for (size_t done = 0; done < size;) {
    const ssize_t count = pread(fd, to + done, size - done, static_cast<off_t>(offset + done));
    if (count == 0) throw shrunken_file();
    if (count < 0 && errno != EINTR) throw failed_read();
    done += std::max<ssize_t>(count, 0);
  }
  out.commit(size);
}

size_t Border::last_in(std::string_view text) const {
  for (size_t end = text.size(); end != 0;) {
    const void* found = memrchr(text.data(), marker.front(), end);
    if (found == nullptr) break;
    end = static_cast<const char*>(found) - text.data();
    if (text.substr(end).starts_with(marker)) return end + lead;
  }
  return 0;
}

void seek_to(int fd, uint64_t offset) {
  if (lseek(fd, static_cast<off_t>(offset), SEEK_SET) < 0) throw failed_read();
}

DescriptorSource::DescriptorSource(int fd, Tap tap) : fd_(fd), tap_(std::move(tap)) {
  struct stat status = {};
  const off_t offset = fstat(fd, &status) != 0   ? -1
                       : S_ISREG(status.st_mode) ? lseek(fd, 0, SEEK_CUR)
                                                 : 0;
  if (offset < 0) {
    failure_ = failed_read();
    return;
  }
  // A larger pipe means fewer reads. If the kernel refuses, only speed is lost.
  if (S_ISFIFO(status.st_mode)) fcntl(fd, F_SETPIPE_SZ, kPipeBytes);
  offset_ = offset;
  // The size is zero in /proc, whose files are then read as streams.
  if (S_ISREG(status.st_mode) && !tap_) file_size_ = status.st_size;
}

uint64_t DescriptorSource::bytes_left() const {
  return file_size_ - std::min(file_size_, position());
}

std::string_view DescriptorSource::peek(size_t size, Buffer& out) const {
  out.clear();
  rest().part(0, size).read(out);
  return out.view();
}

FileRange DescriptorSource::defer(size_t size) {
  const FileRange range = {fd_, position(), size};
  seek(position() + size);
  return range;
}

std::optional<FileRange> DescriptorSource::defer_to_border(size_t target, Border border) {
  const uint64_t until = std::min(file_size_, position() + target + kLastSearchBytes);
  const uint64_t end = find_border(position() + target, until, border);
  return end == until ? std::nullopt : std::optional(defer(end - position()));
}

void DescriptorSource::unread(size_t size) { seek(position() - size); }

// The first border from `from` on, or `until` if there is none before that.
uint64_t DescriptorSource::find_border(uint64_t from, uint64_t until, Border border) const {
  const auto [marker, lead] = border;
  Buffer window;
  for (size_t step = kFirstSearchBytes; from < until; step = std::min(2 * step, kLastSearchBytes)) {
    const uint64_t start = from - lead;
    window.clear();
    FileRange{fd_, start, std::min<uint64_t>(step + marker.size(), file_size_ - start)}.read(
        window);
    const size_t found = window.view().find(marker);
    if (found != std::string_view::npos) return std::min(from + found, until);
    from += step;
  }
  return until;
}

uint64_t DescriptorSource::narrow(FilePart part, Border border) {
  if (file_size_ != part.size) {
    throw InputDamage{{Fault::kUnreadable, "the file changed while it was read"}};
  }
  const uint64_t begin = part.is_first() ? 0 : find_border(part.begin, part.end, border);
  file_size_ = begin == part.end ? begin : find_border(part.end, file_size_, border);
  is_narrowed_ = true;
  seek(begin);
  return begin;
}

void DescriptorSource::seek(uint64_t offset) {
  drop_peeked();
  offset_ = offset;
}

bool DescriptorSource::wait(Clock::time_point deadline) const {
  while (true) {
    if (cancelled_) throw InputCancelled();
    const auto left =
        std::clamp<Clock::duration>(deadline - Clock::now(), Clock::duration(0), kCancelInterval);
    pollfd request = {fd_, POLLIN, 0};
    const timespec timeout = {0, std::chrono::nanoseconds(left).count()};
    const int ready = ppoll(&request, 1, &timeout, nullptr);
    if (ready > 0) return true;
    if (ready == 0 && left < kCancelInterval) return false;
    if (ready < 0 && errno != EINTR) throw failed_read();
  }
}

Source::Outcome DescriptorSource::produce(Buffer& out, size_t limit, Clock::time_point deadline) {
  if (failure_) throw InputDamage(*failure_);
  if (is_narrowed_) limit = std::min<uint64_t>(limit, file_size_ - offset_);
  char* to = out.room(limit);
  ssize_t count = -1;
  while (count < 0) {
    if (!seekable() && !wait(deadline)) return Outcome::kTimeout;
    count =
        seekable() ? pread(fd_, to, limit, static_cast<off_t>(offset_)) : ::read(fd_, to, limit);
    if (count < 0 && errno != EINTR && errno != EAGAIN) throw failed_read();
  }
  out.commit(count);
  offset_ += count;
  if (tap_) tap_({to, static_cast<size_t>(count)});
  if (count > 0) return Outcome::kData;
  if (seekable()) {
    if (offset_ < file_size_) throw shrunken_file();
    seek_to(fd_, offset_);  // As plain reads would have left it.
  }
  return Outcome::kEnd;
}

std::unique_ptr<Source> utf16_source(Source& inner) {
  return has_utf16_mark(inner) ? std::make_unique<Utf16Source>(inner) : nullptr;
}

}  // namespace gpusign
