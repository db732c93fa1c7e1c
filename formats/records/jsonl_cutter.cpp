// Cuts JSONL between records. This is the one serial step of reading, so it looks at as little of
// the text as it can.
#include "formats/records/piece.h"

namespace gpusign {
namespace {

constexpr std::string_view kBorder = "\n{";
constexpr size_t kNowhere = std::string_view::npos;
constexpr std::chrono::milliseconds kPatience(100);
constexpr size_t kFirstWindowBytes = 4096;
constexpr size_t kLastWindowBytes = size_t{1} << 20;
constexpr size_t kLongRecordBytes = size_t{4} << 20;
// With this, a piece that was cut unseen cannot hold an oversized record.
constexpr size_t kMaxTargetBytes = kMaxRecordBytes / 2;

// Each scan starts again at the front of the record. So a very long one is left alone until a
// border, a pause or the limit.
bool is_worth_scanning(size_t size, size_t target) {
  return size <= std::max(target, kLongRecordBytes) || size > JsonlSplitter::kMaxPendingBytes;
}

// A pause costs a scan too.
Clock::duration patience_with(size_t size) {
  return kPatience * static_cast<int>(1 + size / kLongRecordBytes);
}

class JsonlCutter : public Cutter {
 public:
  JsonlCutter(Source& source, DescriptorSource* file) : source_(source), file_(file) {}

  bool cut(Piece& piece, size_t target_bytes) override {
    if (ended_) return false;
    const size_t target = std::clamp<size_t>(target_bytes, 1, kMaxTargetBytes);
    if (file_ != nullptr && defer(piece, target)) return true;
    piece.bytes.append(carry_.view());
    carry_.clear();
    read_records(piece, target);
    return piece.size != 0 || piece.framing == JsonlFraming::kArray || piece.fault;
  }

 private:
  std::string_view window(uint64_t distance, size_t size) {
    window_.clear();
    file_->ahead(distance, std::min<uint64_t>(size, file_->bytes_left() - distance)).read(window_);
    return window_.view();
  }

  // Finds a border near the target and leaves the reading to the parser's thread.
  bool defer(Piece& piece, size_t target) {
    if (file_->bytes_left() <= target) return false;
    if (framing_ == JsonlFraming::kStart) settle_framing(window(0, kFirstWindowBytes));
    if (framing_ != JsonlFraming::kLines) return false;
    for (size_t size = kFirstWindowBytes; size <= kLastWindowBytes; size *= 4) {
      const size_t border = window(target - 1, size).find(kBorder);
      if (border == kNowhere) continue;
      piece.size = target + border;
      piece.deferred = file_->defer(piece.size);
      piece.framing = JsonlFraming::kLines;
      return true;
    }
    return false;
  }

  void settle_framing(std::string_view text) {
    if (JsonlSplitter::opens_with_object(text)) framing_ = JsonlFraming::kLines;
  }

  void read_records(Piece& piece, size_t target) {
    piece.framing = framing_;
    size_t goal = target;
    size_t scanned = 0;
    while (true) {
      Source::Outcome outcome = Source::Outcome::kEnd;
      try {
        outcome = fill(piece.bytes, goal, scanned);
      } catch (const InputDamage& damage) {
        split(piece, false);
        if (!piece.fault) piece.fault = damage.fault;
        return;
      }
      if (outcome == Source::Outcome::kEnd) return finish(piece);
      // After a pause the last record may be whole too, which only the splitter can tell.
      if (outcome == Source::Outcome::kData && cut_at_border(piece)) return;
      const size_t size = piece.bytes.size();
      if (outcome == Source::Outcome::kTimeout || is_worth_scanning(size, target)) {
        split(piece, false);
        if (piece.fault) return;
        if (piece.size != 0) return keep_rest(piece);
        scanned = size;
      }
      // Doubling keeps the work of scanning a large record again and again linear.
      goal = std::min(std::max(goal, 2 * size), JsonlSplitter::kMaxPendingBytes + 1);
    }
  }

  // Reads until there are `goal` bytes, or until those after the first `scanned` have waited long
  // enough.
  Source::Outcome fill(Buffer& text, size_t goal, size_t scanned) {
    Clock::time_point deadline = kNoDeadline;
    while (text.size() < goal) {
      if (deadline == kNoDeadline && text.size() > scanned) {
        deadline = Clock::now() + patience_with(text.size());
      }
      const Source::Outcome outcome = source_.read(text, goal - text.size(), deadline);
      if (outcome != Source::Outcome::kData) return outcome;
    }
    return Source::Outcome::kData;
  }

  bool cut_at_border(Piece& piece) {
    const std::string_view text = piece.bytes.view();
    if (framing_ == JsonlFraming::kStart) settle_framing(text);
    if (framing_ != JsonlFraming::kLines || text.size() > kMaxRecordBytes) return false;
    const size_t border = text.rfind(kBorder);
    if (border == kNowhere) return false;
    piece.size = border + 1;
    piece.complete = true;
    keep_rest(piece);
    piece.bytes.truncate(piece.size);
    return true;
  }

  // Gives the piece every whole record, up to one that is oversized.
  void split(Piece& piece, bool complete) {
    JsonlSplitter splitter(piece.bytes.view(), piece.framing, complete);
    Record record;
    JsonlSplitter::Step step = JsonlSplitter::Step::kRecord;
    while (step == JsonlSplitter::Step::kRecord) step = splitter.skip(record);
    piece.size = splitter.offset();
    piece.complete = false;
    piece.fault_position = record.position;
    if (step == JsonlSplitter::Step::kOversized) piece.fault = record.fault;
    if (piece.size != 0) framing_ = splitter.framing();
  }

  void finish(Piece& piece) {
    ended_ = true;
    if (piece.bytes.size() > kMaxRecordBytes) split(piece, true);
    if (piece.fault) return;
    piece.size = piece.bytes.size();
    piece.complete = true;
  }

  void keep_rest(const Piece& piece) {
    const std::string_view rest = piece.bytes.view().substr(piece.size);
    if (file_ != nullptr) {
      file_->unread(rest.size());
    } else {
      carry_.append(rest);
    }
  }

  Source& source_;
  DescriptorSource* file_;
  JsonlFraming framing_ = JsonlFraming::kStart;
  bool ended_ = false;
  Buffer carry_;  // What was read from a stream after the last cut.
  Buffer window_;
};

// Whether the file's start shows that lines will begin its records.
bool has_borders(const DescriptorSource& file) {
  Buffer text;
  for (size_t size = kFirstWindowBytes; size <= kLastWindowBytes; size *= 4) {
    text.clear();
    file.ahead(0, std::min<uint64_t>(size, file.bytes_left())).read(text);
    JsonlSplitter splitter(text.view(), JsonlFraming::kStart, false);
    Record record;
    if (splitter.skip(record) != JsonlSplitter::Step::kRecord) continue;
    if (splitter.framing() != JsonlFraming::kLines) return false;
    if (text.view().find(kBorder, splitter.offset()) != kNowhere) return true;
    if (splitter.skip(record) == JsonlSplitter::Step::kRecord) return false;
  }
  return JsonlSplitter::opens_with_object(text.view());
}

}  // namespace

std::optional<uint64_t> narrow_jsonl(DescriptorSource& file, FilePart part) {
  if (!has_borders(file)) return std::nullopt;
  return file.narrow(part, kBorder, 1);
}

std::unique_ptr<Cutter> jsonl_cutter(Source& source, DescriptorSource* file) {
  return std::make_unique<JsonlCutter>(source, file);
}

}  // namespace gpusign
