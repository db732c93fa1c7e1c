// Decodes the frames of a zstd file side by side. This only finds where they lie (RFC 8878, section
// 3.1): zstd_source() decodes every byte, and alone reports damage.
#define ZSTD_STATIC_LINKING_ONLY  // For the frame header.
#include <zstd.h>

#include <deque>
#include <future>

#include "formats/io/zstd_stream.h"
#include "gpu/base/stack_wiping.h"

namespace gpusign {
namespace {

// One thread hands the decoded bytes on, and more decoders than this outrun it.
constexpr unsigned kMaxDecoders = 12;
// Bounds on a decoder's memory.
constexpr size_t kMaxDecodedBytes = size_t{33} << 20;
constexpr size_t kMaxWindowBytes = size_t{8} << 20;
// The decoded bytes that may wait for the reader, for each decoder. The last run may exceed it.
constexpr size_t kAheadBytes = size_t{8} << 20;
// The size, compressed or as stated, at which a run of frames is worth a thread of its own.
constexpr size_t kLeastRunBytes = size_t{1} << 20;
constexpr size_t kStepBytes = size_t{256} << 10;

constexpr size_t kBlockHeaderBytes = 3;
constexpr size_t kChecksumBytes = 4;
constexpr uint32_t kRleBlock = 1;

struct Sizes {
  size_t bytes = 0;
  size_t most_decoded = 0;
  size_t stated = 0;  // The decoded size, of those frames that state one.
};

// The frame at the start of `range`. Nothing if it is malformed, cut short or past the bounds.
std::optional<Sizes> measure_frame(const FileRange& range, Buffer& scratch) {
  const auto peek = [&](size_t at, size_t size) {
    scratch.clear();
    range.part(at, at + size).read(scratch);
    return scratch.view();
  };
  ZSTD_frameHeader header;
  const std::string_view start = peek(0, ZSTD_FRAMEHEADERSIZE_MAX);
  if (ZSTD_getFrameHeader(&header, start.data(), start.size()) != 0) return std::nullopt;

  Sizes frame = {ZSTD_SKIPPABLEHEADERSIZE + header.frameContentSize, 0};
  if (header.frameType != ZSTD_skippableFrame) {
    if (header.windowSize > kMaxWindowBytes) return std::nullopt;
    frame.bytes = header.headerSize;
    // A Block_Header has Last_Block in bit 0, Block_Type in the next two, and then Block_Size.
    for (uint32_t block = 0; (block & 1) == 0;) {
      const std::string_view bytes = peek(frame.bytes, kBlockHeaderBytes);
      frame.most_decoded += ZSTD_BLOCKSIZE_MAX;
      if (bytes.size() < kBlockHeaderBytes || frame.most_decoded > kMaxDecodedBytes) {
        return std::nullopt;
      }
      std::memcpy(&block, bytes.data(), kBlockHeaderBytes);
      frame.bytes += kBlockHeaderBytes + ((block >> 1 & 3) == kRleBlock ? 1 : block >> 3);
    }
    // A frame that outgrows its stated size is damaged, and so ends its run.
    if (header.frameContentSize <= frame.most_decoded) {
      frame.stated = frame.most_decoded = header.frameContentSize;
    }
    if (header.checksumFlag != 0) frame.bytes += kChecksumBytes;
  }
  return frame.bytes <= range.size ? std::optional(frame) : std::nullopt;
}

class RangeSource : public Source {
 public:
  explicit RangeSource(FileRange range) : rest_(range) {}

 protected:
  Outcome produce(Buffer& out, size_t limit, Clock::time_point /*deadline*/) override {
    if (rest_.size == 0) return Outcome::kEnd;
    rest_.part(0, limit).read(out);
    rest_ = rest_.part(limit, rest_.size);
    return Outcome::kData;
  }

 private:
  FileRange rest_;
};

// Neighbouring frames, which one thread decodes.
struct Run {
  void decode(FileRange frames) {
    const StackWipingScope wiping;
    decoded.clear();
    decoded.reserve(most_decoded + kStepBytes);
    RangeSource source(frames);
    const std::unique_ptr<Source> decoder = zstd_source(source);
    try {
      while (decoder->read(decoded, kStepBytes) == Source::Outcome::kData) {
      }
    } catch (const InputDamage& found) {
      damage = found;
    }
  }

  size_t most_decoded = 0;
  Buffer decoded;
  std::optional<InputDamage> damage;  // It follows what was decoded.
  std::future<void> done;             // Last, since its destructor waits for the thread.
};

class ParallelZstdSource : public Source {
 public:
  ParallelZstdSource(DescriptorSource& file, unsigned threads)
      : file_(file), most_ahead_(std::clamp(threads, 1U, kMaxDecoders)) {}

 protected:
  Outcome produce(Buffer& out, size_t limit, Clock::time_point deadline) override {
    while (unread_.empty()) {
      if (current_ && current_->damage) throw InputDamage(*current_->damage);
      // At most two runs start for each one read, so a look at the first record decodes little.
      for (int started = 0; started < 2 && may_start_run(); ++started) start_run();
      if (ahead_.empty()) return rest_->read(out, limit, deadline);
      current_ = std::move(ahead_.front());
      ahead_.pop_front();
      current_->done.get();
      unread_ = current_->decoded.view();
    }
    const std::string_view part = unread_.substr(0, limit);
    out.append(part);
    unread_.remove_prefix(part.size());
    return Outcome::kData;
  }

 private:
  [[nodiscard]] bool may_start_run() const {
    size_t bytes = 0;
    for (const auto& run : ahead_) bytes += run->most_decoded;
    return !rest_ && ahead_.size() < most_ahead_ && bytes < most_ahead_ * kAheadBytes;
  }

  void start_run() {
    const FileRange rest = file_.rest();
    Sizes run;
    while (std::max(run.bytes, run.stated) < kLeastRunBytes) {
      const std::optional<Sizes> frame = measure_frame(rest.part(run.bytes, rest.size), scratch_);
      if (!frame || run.most_decoded + frame->most_decoded > kMaxDecodedBytes) break;
      run = {run.bytes + frame->bytes, run.most_decoded + frame->most_decoded,
             run.stated + frame->stated};
    }
    if (run.bytes == 0) {
      rest_ = zstd_source(file_);
      return;
    }
    Run& next = *ahead_.emplace_back(current_ ? std::move(current_) : std::make_unique<Run>());
    next.most_decoded = run.most_decoded;
    // The reader decodes it if it would only wait for it, or the system has no thread to give.
    const auto policy =
        ahead_.size() > 1 ? std::launch::async | std::launch::deferred : std::launch::deferred;
    next.done = std::async(policy, &Run::decode, &next, file_.defer(run.bytes));
  }

  DescriptorSource& file_;
  const size_t most_ahead_;
  Buffer scratch_;
  std::unique_ptr<Run> current_;
  std::string_view unread_;  // Of its decoded bytes.
  std::deque<std::unique_ptr<Run>> ahead_;
  std::unique_ptr<Source> rest_;  // What follows the last run.
};

}  // namespace

std::unique_ptr<Source> parallel_zstd_source(DescriptorSource& file, unsigned threads) {
  return std::make_unique<ParallelZstdSource>(file, threads);
}

}  // namespace gpusign
