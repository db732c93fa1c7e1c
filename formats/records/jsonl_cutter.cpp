// Cuts JSONL between records. This is the one serial step of reading, so it looks at as little of
// the text as it can.
#include "formats/records/piece.h"

namespace gpusign {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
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

class JsonlCutter : public Cutter {
 public:
  JsonlCutter(DecodedSource& input, JsonlLayout layout)
      : input_(input), file_(input.plain_file()), layout_(layout) {}

  bool cut(RecordPiece& piece, size_t target_bytes) override {
    if (ended_) return false;
    const size_t target = std::clamp<size_t>(target_bytes, 1, kMaxTargetBytes);
    if (file_ != nullptr && defer(piece, target)) return true;
    read_records(piece, target);
    return piece.size != 0 || piece.layout == JsonlLayout::kArray || piece.fault;
  }

 private:
  // Finds a border near the target and leaves the reading to the parser's thread.
  bool defer(RecordPiece& piece, size_t target) {
    if (file_->bytes_left() <= target) return false;
    if (Buffer start; layout_ == JsonlLayout::kStart) {
      settle_layout(file_->peek(kFirstWindowBytes, start));
    }
    if (knows_borders()) piece.deferred = file_->defer_to_border(target, border_of(layout_));
    if (!piece.deferred) return false;
    piece.size = piece.deferred->size;
    piece.layout = layout_;
    return true;
  }

  [[nodiscard]] bool knows_borders() const {
    return layout_ == JsonlLayout::kLines || is_line_by_line(layout_);
  }

  void settle_layout(std::string_view text) {
    if (JsonlSplitter::opens_with_object(text)) layout_ = JsonlLayout::kLines;
  }

  void read_records(RecordPiece& piece, size_t target) {
    piece.layout = layout_;
    size_t goal = target;
    size_t scanned = 0;
    while (true) {
      Source::Outcome outcome = Source::Outcome::kEnd;
      try {
        outcome = input_.fill(piece.bytes, goal, scanned);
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
        if (outcome == Source::Outcome::kTimeout && cut_broken_line(piece)) return;
        scanned = size;
      }
      // Doubling keeps the work of scanning a large record again and again linear.
      goal = std::min(std::max(goal, 2 * size), JsonlSplitter::kMaxPendingBytes + 1);
    }
  }

  bool cut_at_border(RecordPiece& piece) {
    const std::string_view text = piece.bytes.view();
    if (layout_ == JsonlLayout::kStart) settle_layout(text);
    if (!knows_borders() || text.size() > kMaxRecordBytes) return false;
    const size_t border = border_of(layout_).last_in(text);
    if (border == 0) return false;
    piece.size = border;
    piece.complete = true;
    keep_rest(piece);
    piece.bytes.truncate(piece.size);
    return true;
  }

  // A broken record takes in the lines up to the next record, but its sender may be waiting for the
  // error before it writes more.
  bool cut_broken_line(RecordPiece& piece) {
    if (!JsonlSplitter::is_broken_line(piece.bytes.view(), piece.layout)) return false;
    piece.size = piece.bytes.size();
    piece.complete = true;
    layout_ = JsonlLayout::kLines;
    return true;
  }

  // Gives the piece every whole record, up to one that is oversized.
  void split(RecordPiece& piece, bool complete) {
    JsonlSplitter splitter(piece.bytes.view(), piece.layout, complete);
    Record record;
    JsonlSplitter::Step step = JsonlSplitter::Step::kRecord;
    while (step == JsonlSplitter::Step::kRecord) step = splitter.skip(record);
    piece.size = splitter.offset();
    piece.complete = false;
    piece.fault_position = record.position;
    if (step == JsonlSplitter::Step::kOversized) piece.fault = record.fault;
    if (piece.size != 0) layout_ = splitter.layout();
  }

  void finish(RecordPiece& piece) {
    ended_ = true;
    if (piece.bytes.size() > kMaxRecordBytes) split(piece, true);
    if (piece.fault) return;
    piece.size = piece.bytes.size();
    piece.complete = true;
  }

  void keep_rest(const RecordPiece& piece) {
    input_.put_back(piece.bytes.view().substr(piece.size));
  }

  DecodedSource& input_;
  DescriptorSource* file_;
  JsonlLayout layout_;
  bool ended_ = false;
};

// Whether the file's start shows that lines will begin its records.
bool has_borders(const DescriptorSource& file) {
  Buffer text;
  for (size_t size = kFirstWindowBytes; size <= kLastWindowBytes; size *= 4) {
    JsonlSplitter splitter(file.peek(size, text), JsonlLayout::kStart, false);
    Record record;
    if (splitter.skip(record) != JsonlSplitter::Step::kRecord) continue;
    if (splitter.layout() != JsonlLayout::kLines) return false;
    if (text.view().find(kJsonlBorder.marker, splitter.offset()) != kNowhere) return true;
    if (splitter.skip(record) == JsonlSplitter::Step::kRecord) return false;
  }
  return JsonlSplitter::opens_with_object(text.view());
}

}  // namespace

std::optional<uint64_t> narrow_jsonl(DescriptorSource& file, FilePart part, JsonlLayout layout) {
  if (!is_line_by_line(layout) && !has_borders(file)) return std::nullopt;
  return file.narrow(part, border_of(layout));
}

std::unique_ptr<Cutter> jsonl_cutter(DecodedSource& input, JsonlLayout layout) {
  return std::make_unique<JsonlCutter>(input, layout);
}

}  // namespace gpusign
