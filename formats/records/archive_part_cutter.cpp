// Gives one part of an archive. It walks the headers from the start, which checks them and counts
// the records before the part, and reads only its own payloads.
#include <utility>

#include "formats/records/piece.h"

namespace gpusign {
namespace {

// How many of a chunk's records come before an offset, if they are spread evenly over its payload.
uint32_t records_before(uint64_t offset, FileRange payload, uint32_t records) {
  if (offset >= payload.offset + payload.size) return records;
  if (offset <= payload.offset) return 0;
  return static_cast<uint32_t>(portion(records, offset - payload.offset, payload.size));
}

class ArchivePartCutter : public Cutter {
 public:
  ArchivePartCutter(DescriptorSource& file, FilePart part)
      : file_(file), whole_(archive_cutter(file, &file)), part_(part) {}

  bool cut(RecordPiece& piece, size_t /*target_bytes*/) override {
    try {
      return take_own(piece);
    } catch (const InputDamage& damage) {
      // No record follows it, so it is the last part's to report, wherever it lies.
      if (!part_.is_last() && damage.fault.kind != Fault::kUnreadable) return false;
      piece.clear();
      piece.fault = damage.fault;
      piece.passed = passed_;
      return true;
    }
  }

 private:
  bool take_own(RecordPiece& piece) {
    // With such a target, each piece is a whole chunk that has not been read.
    while ((part_.is_last() || file_.position() < part_.end) && whole_->cut(piece, SIZE_MAX)) {
      const FileRange payload = piece.deferred.value_or(FileRange());
      piece.first_record = records_before(part_.begin, payload, piece.header.records);
      piece.records = records_before(part_.end, payload, piece.header.records) - piece.first_record;
      passed_ += piece.first_record;
      if (piece.records == 0) continue;
      piece.passed = std::exchange(passed_, 0);
      return true;
    }
    return false;
  }

  DescriptorSource& file_;
  const std::unique_ptr<Cutter> whole_;
  const FilePart part_;
  uint64_t passed_ = 0;
};

}  // namespace

std::unique_ptr<Cutter> archive_part_cutter(DescriptorSource& file, FilePart part) {
  return std::make_unique<ArchivePartCutter>(file, part);
}

}  // namespace gpusign
