// What a cutter hands to a parser, inside a Chunk.
#pragma once

#include "formats/io/decoded_source.h"
#include "formats/io/source.h"
#include "formats/records/archive_layout.h"
#include "formats/records/jsonl_splitter.h"

namespace gpusign {

// The border between records, once the layout is kLines.
inline constexpr Border kJsonlBorder = {"\n{", 1};

constexpr Border border_of(JsonlLayout layout) {
  return is_line_by_line(layout) ? kLineBorder : kJsonlBorder;
}

// What a parser needs to know about a piece of JSONL or of an archive.
struct RecordBounds {
  // How many of the bytes are this piece's. JSONL may have more, which the cutter looked ahead at:
  // the parser sees the same text, and so decides the same.
  size_t size = 0;

  JsonlLayout layout = JsonlLayout::kStart;
  bool complete = true;

  archive::Header header;
  // Which of the archive chunk's records are this piece's.
  uint32_t first_record = 0;
  uint32_t records = 0;

  uint64_t fault_position = 0;
};

struct RecordPiece : Piece, RecordBounds {
  void clear() override {
    Piece::clear();
    static_cast<RecordBounds&>(*this) = {};
  }
};

class Cutter {
 public:
  virtual ~Cutter() = default;

  // Fills an empty piece; false at the end. It is not called again after a fault, which it may put
  // in the piece or throw as InputDamage.
  virtual bool cut(RecordPiece& piece, size_t target_bytes) = 0;
};

std::unique_ptr<Cutter> jsonl_cutter(DecodedSource& input, JsonlLayout layout);

// `file` is the source itself if that is a regular file, else null.
std::unique_ptr<Cutter> archive_cutter(Source& source, DescriptorSource* file);

// Cutters for `part` of a file that needs no decoding. They read little else of it.
std::unique_ptr<Cutter> archive_part_cutter(DescriptorSource& file, FilePart part);
// Returns where the part's text begins; or nothing, with the file as it was, if records of this
// layout cannot be found from the middle.
std::optional<uint64_t> narrow_jsonl(DescriptorSource& file, FilePart part, JsonlLayout layout);

}  // namespace gpusign
