#include "formats/io/decoded_source.h"

#include <utility>

#include "formats/io/compression.h"
#include "formats/io/zstd_stream.h"

namespace gpusign {
namespace {

// The silence that counts as a pause. A pause costs the cutter a scan of the text, so it grows with
// the text: 0.1 ms for a request of 4 KiB, and 100 ms for 4 MiB.
constexpr std::chrono::nanoseconds kPausePerByte(25);
// A producer that is slow but never pauses gets its answers after this.
constexpr std::chrono::milliseconds kLongestTrickle(100);

}  // namespace

bool Piece::load_window(Border border, size_t size) {
  const std::optional<FileRange> range = std::exchange(deferred, std::nullopt);
  if (!range) return true;
  const size_t start = bytes.size();
  try {
    // Doubling keeps the work linear if a record is longer than a window.
    for (; size < range->size; size *= 2) {
      range->part(bytes.size() - start, size).read(bytes);
      if (const size_t end = border.last_in(bytes.view().substr(start)); end != 0) {
        bytes.truncate(start + end);
        deferred = range->part(end, range->size);
        return true;
      }
    }
    range->part(bytes.size() - start, range->size).read(bytes);
    return true;
  } catch (const InputDamage& damage) {
    bytes.truncate(start);
    fault = damage.fault;
    return false;
  }
}

void Piece::clear() {
  bytes.clear();
  deferred.reset();
  passed = 0;
  fault.reset();
}

Source& DecodedSource::open(bool is_text) {
  Source* source = &descriptor_;
  if (starts_with_zstd(*source)) {
    zstd_ =
        descriptor_.seekable() ? parallel_zstd_source(descriptor_, threads_) : zstd_source(*source);
    source = zstd_.get();
  }
  refuse_foreign_compression(*source);
  if (is_text) utf16_ = utf16_source(*source);
  if (utf16_) source = utf16_.get();
  decoded_ = source;
  return *source;
}

Source::Outcome DecodedSource::fill(Buffer& text, size_t goal, size_t seen) {
  text.append(carry_.view());
  carry_.clear();
  Clock::time_point latest = kNoDeadline;
  while (text.size() < goal) {
    Clock::time_point deadline = kNoDeadline;
    if (text.size() > seen) {
      const Clock::time_point now = Clock::now();
      deadline = now + kPausePerByte * static_cast<int64_t>(text.size());
      if (latest == kNoDeadline) latest = deadline + kLongestTrickle;
      deadline = std::min(deadline, latest);
      if (now > latest) return Source::Outcome::kTimeout;
    }
    const Source::Outcome outcome = decoded_->read(text, goal - text.size(), deadline);
    if (outcome != Source::Outcome::kData) return outcome;
  }
  return Source::Outcome::kData;
}

void DecodedSource::put_back(std::string_view rest) {
  if (rest.empty()) return;
  plain_file() != nullptr ? descriptor_.unread(rest.size()) : carry_.append(rest);
}

DescriptorSource* DecodedSource::plain_file() {
  return !zstd_ && !utf16_ && descriptor_.seekable() ? &descriptor_ : nullptr;
}

std::optional<uint64_t> DecodedSource::bytes_left() const {
  if (compressed() || !descriptor_.seekable()) return std::nullopt;
  return descriptor_.bytes_left();
}

std::optional<double> DecodedSource::fraction_read(FilePart part) const {
  if (!descriptor_.seekable()) return std::nullopt;
  const uint64_t position = descriptor_.position();
  if (part.is_whole()) part.end = position + descriptor_.bytes_left();
  return static_cast<double>(std::clamp(position, part.begin, part.end) - part.begin) /
         static_cast<double>(part.end - part.begin);
}

}  // namespace gpusign
