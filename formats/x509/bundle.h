// A bundle is certificates or CRLs: PEM blocks among other text, DER values end to end, or JSONL
// records. One thread cuts it into pieces, and any thread scans a piece.
//
// PEM is cut only before a BEGIN marker or after an END line, and JSONL between lines. The scanner
// carries nothing across either, so what it finds does not depend on where the cuts fall.
#pragma once

#include "formats/asn1/pem.h"
#include "formats/io/decoded_source.h"
#include "formats/x509/bundle_containers.h"
#include "formats/x509/bundle_format.h"
#include "formats/x509/bundle_records.h"
#include "gpu/text/encoding.h"

namespace gpusign::x509 {

// This much PEM decodes to just under 4 MiB, and pinned memory comes in powers of two. With the
// search for its border, a piece stays within kLeastSectionLimit.
inline constexpr size_t kMaxPieceTarget = size_t{21} << 18;
inline constexpr size_t kLeastSectionLimit = size_t{8} << 20;
static_assert(kMaxLineBytes <= kLeastSectionLimit);

// Where text of this format may be cut.
constexpr Border border_of(Format format) {
  return format == Format::kRecords ? kLineBorder : Border{pem::kBegin, 0};
}

// The size of the first of the values in a piece of DER, which the cutter has checked.
size_t size_of_value(Bytes values);

struct BundlePiece : Piece {
  [[nodiscard]] size_t size() const { return deferred ? deferred->size : bytes.size(); }

  void clear() override {
    Piece::clear();
    format = Format::kPem;
    loss = Loss::kUnknown;
    is_last = is_whole = false;
  }

  Format format = Format::kPem;
  Loss loss = Loss::kUnknown;  // With its fault.
  bool is_last = false;
  bool is_whole = false;  // It is all of the input. An input with no object is never cut.
  size_t max_object_bytes = 0;
};

class BundleCutter {
 public:
  // `threads` may decode its zstd.
  BundleCutter(int fd, size_t max_object_bytes, unsigned threads = 1);

  // Has all text read as PEM, if it is called before the first cut.
  void take_no_records() { takes_records_ = false; }

  // Limits the cutter to a part of a text file that needs no decoding, before its first cut, and
  // returns where that begins. For any other input it returns nothing, and the cutter is spent.
  std::optional<uint64_t> narrow(FilePart part);

  // Replaces the piece by the next; false at the end. Every whole input gives at least one.
  bool cut(BundlePiece& piece, size_t target_bytes = kMaxPieceTarget);

  // From any thread. A cut that waits for input throws InputCancelled.
  void cancel() { input_.cancel(); }
  // Bytes not yet cut. Unknown for a stream.
  [[nodiscard]] std::optional<uint64_t> bytes_left() const;

 private:
  void open();
  // The most text that is held at once.
  [[nodiscard]] size_t most_held() const { return max_section_bytes_ + pem::kBegin.size(); }
  void read(BundlePiece& piece, size_t target);
  void skip_rest_of_line(Buffer& scratch);
  size_t settled_lines(std::string_view text);
  size_t settled_text(BundlePiece& piece, Source::Outcome outcome) const;

  DecodedSource input_;
  const size_t max_object_bytes_;
  const size_t max_section_bytes_;  // From one BEGIN marker to the next.
  Source* source_ = nullptr;        // Once it is open.
  DescriptorSource* file_ = nullptr;
  bool takes_records_ = true;
  std::optional<Format> format_;
  bool begun_ = false;  // A piece has been given.
  bool ended_ = false;
  bool ends_early_ = false;    // Another part follows.
  bool in_long_line_ = false;  // Enough of it has been given to show that it is over the limit.
};

// Cuts one part of a bundle, which is a regular file at its start unless the part is whole.
class BundlePartCutter {
 public:
  BundlePartCutter(int fd, size_t max_object_bytes, FilePart part, unsigned threads = 1);

  // Only for a whole file.
  void take_no_records() { cutter_->take_no_records(); }
  // Cuts the next piece, as BundleCutter::cut() does.
  bool cut(BundlePiece& piece, size_t target_bytes = kMaxPieceTarget);
  void cancel() { cutter_->cancel(); }
  [[nodiscard]] std::optional<uint64_t> bytes_left() const { return cutter_->bytes_left(); }

  // The byte from which lines are counted. It is not 0 if the text before the part went unread.
  [[nodiscard]] uint64_t origin() const { return origin_; }

 private:
  bool cut_decoded(BundlePiece& piece, size_t target_bytes);
  bool trim(BundlePiece& piece);

  const FilePart part_;
  std::unique_ptr<BundleCutter> cutter_;
  uint64_t origin_ = 0;
  std::optional<Fault> failure_;  // A failed read, not yet given out.

  // Where the part cannot be found by seeking, it is the same share of the decoded bytes.
  bool trims_ = false;
  bool ended_ = false;
  uint64_t begin_ = 0;
  uint64_t end_ = UINT64_MAX;
  uint64_t offset_ = 0;  // Of the next piece.
  uint64_t lines_passed_ = 0;
};

class BundleScanner {
 public:
  // Reads a deferred piece as it goes, each window in the place of the last.
  explicit BundleScanner(BundlePiece& piece, size_t window_bytes = kWindowBytes);

  bool next(Found& found, Buffer& out);
  // Line feeds in the whole piece, once next() has returned false.
  [[nodiscard]] uint64_t line_feeds() const;

 private:
  void start(uint64_t line);
  bool next_window();
  bool next_value(Found& found, Buffer& out);
  void check_in_record(Found& found, Buffer& out, size_t start);
  bool last_word(Found& found);

  BundlePiece& piece_;
  const size_t window_bytes_;
  // What is left of the piece or its window is in the one of these that suits its format.
  Bytes values_;
  PemScanner blocks_;
  RecordScanner records_;
  Unpacker unpacker_;
  bool found_any_ = false;
};

}  // namespace gpusign::x509
