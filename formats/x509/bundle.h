// A bundle is certificates or CRLs, as PEM blocks among other text or as DER values end to end.
// One thread cuts it into pieces, and any thread scans a piece.
//
// Text is cut only before a BEGIN marker or after an END line. The scanner carries nothing across
// either, so what it finds does not depend on where the cuts fall.
#pragma once

#include "formats/asn1/pem.h"
#include "formats/io/decoded_source.h"
#include "gpu/text/encoding.h"

namespace gpusign::x509 {

// This much PEM decodes to just under 4 MiB, and pinned memory comes in powers of two. With the
// search for its border, a piece stays within kLeastSectionLimit.
inline constexpr size_t kMaxPieceTarget = size_t{21} << 18;
inline constexpr size_t kLeastSectionLimit = size_t{8} << 20;
// The border between PEM blocks.
inline constexpr Border kPemBorder = {pem::kBegin, 0};

struct BundlePiece : Piece {
  [[nodiscard]] size_t size() const { return deferred ? deferred->size : bytes.size(); }

  void clear() override {
    Piece::clear();
    is_der = is_last = is_whole = false;
  }

  bool is_der = false;
  bool is_last = false;
  bool is_whole = false;  // It is all of the input. An input with no object is never cut.
  size_t max_object_bytes = 0;
};

class BundleCutter {
 public:
  // `threads` may decode its zstd.
  BundleCutter(int fd, size_t max_object_bytes, unsigned threads = 1);

  // Limits the cutter to a part of a PEM file that needs no decoding, before its first cut, and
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
  void read(BundlePiece& piece, size_t target);
  size_t settled_text(BundlePiece& piece, Source::Outcome outcome) const;

  DecodedSource input_;
  const size_t max_object_bytes_;
  const size_t max_section_bytes_;  // From one BEGIN marker to the next.
  bool is_open_ = false;
  DescriptorSource* file_ = nullptr;
  bool is_der_ = false;
  bool begun_ = false;  // A piece has been given.
  bool ended_ = false;
  bool ends_early_ = false;  // Another part follows.
};

// Cuts one part of a bundle, which is a regular file at its start unless the part is whole.
class BundlePartCutter {
 public:
  BundlePartCutter(int fd, size_t max_object_bytes, FilePart part, unsigned threads = 1);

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

struct Found {
  enum Kind : uint8_t {
    kObject,   // Its DER has been appended to the scanner's output.
    kFaulty,   // Something that may have been an object.
    kForeign,  // A sound block that may hold certificates, in a form that is not read here.
    kBlank,    // The whole input is white space.
  };
  Kind kind = kObject;
  Fault fault;                   // For all but kObject.
  std::optional<uint64_t> line;  // From 0 at the start of the piece, if it is text.
};

class BundleScanner {
 public:
  // Reads a deferred piece as it goes, each window in the place of the last.
  explicit BundleScanner(BundlePiece& piece, size_t window_bytes = kWindowBytes);

  bool next(Found& found, Buffer& out);
  // Line feeds in the whole piece, once next() has returned false.
  [[nodiscard]] uint64_t line_feeds() const { return line_; }

 private:
  bool next_in_der(Buffer& out);
  bool last_word(Found& found);
  bool next_in_text(Found& found, Buffer& out);
  bool scan_gap(Found& found);
  bool scan_block(Found& found, Buffer& out);
  void decode(std::string_view label, std::string_view body, Found& found, Buffer& out) const;
  void advance(size_t size);
  bool next_window();

  BundlePiece& piece_;
  const size_t window_bytes_;
  std::string_view rest_;
  uint64_t line_ = 0;
  bool found_any_ = false;
};

// Whether a PEM block with this label is known to hold no certificate: a key or a request.
bool is_passed_over(std::string_view label);

// Where the first block begins that the scanner will report, or npos.
size_t find_reported_block(std::string_view text);

Fault oversized_object(size_t max_object_bytes);

}  // namespace gpusign::x509
