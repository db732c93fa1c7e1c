// What a cutter hands to a parser, inside a Chunk.
#pragma once

#include "formats/io/source.h"
#include "formats/records/archive_layout.h"
#include "formats/records/jsonl_splitter.h"

namespace gpusign {

struct Piece {
  Buffer bytes;
  std::optional<FileRange> deferred;  // Where `bytes` are, if they are yet to be read.
  // How many of them are this piece's. JSONL may have more, which the cutter looked ahead at: the
  // parser sees the same text, and so decides the same.
  size_t size = 0;

  JsonlFraming framing = JsonlFraming::kStart;
  bool complete = true;

  archive::Header header;
  // Which of the archive chunk's records are this piece's.
  uint32_t first_record = 0;
  uint32_t records = 0;

  // The positions before this piece that belong to other shards.
  uint64_t passed = 0;

  // What ended the input, after these records.
  std::optional<Fault> fault;
  uint64_t fault_position = 0;

  void clear() {
    bytes.clear();
    deferred.reset();
    size = 0;
    framing = JsonlFraming::kStart;
    complete = true;
    header = {};
    first_record = records = 0;
    passed = 0;
    fault.reset();
    fault_position = 0;
  }
};

class Cutter {
 public:
  virtual ~Cutter() = default;

  // Fills an empty piece; false at the end. It is not called again after a fault, which it may put
  // in the piece or throw as InputDamage.
  virtual bool cut(Piece& piece, size_t target_bytes) = 0;
};

// `file` is the source itself if that is a regular file, else null.
std::unique_ptr<Cutter> jsonl_cutter(Source& source, DescriptorSource* file);
std::unique_ptr<Cutter> archive_cutter(Source& source, DescriptorSource* file);

// Each reads little more than `part` of a file that needs no decoding.
std::unique_ptr<Cutter> archive_part_cutter(DescriptorSource& file, FilePart part);
// Returns where the part's text begins; or nothing, with the file as it was, if records of this
// layout cannot be found from the middle.
std::optional<uint64_t> narrow_jsonl(DescriptorSource& file, FilePart part);

}  // namespace gpusign
