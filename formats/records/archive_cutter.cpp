// Walks an archive from header to header, and checks that every chunk is there, once and in order.
#include "formats/records/archive_parser.h"
#include "formats/records/piece.h"

namespace gpusign {
namespace {

using archive::Header;

// A chunk of small records can grow into several batches once it is signed, and the batches of one
// piece cannot overlap. So it is handed out in parts. Each has the whole payload: hence the bounds.
constexpr size_t kMaxDividedBytes = size_t{1} << 20;
// The smallest parts must fit one batch, which holds only 168 of the longest signatures.
constexpr size_t kMinPartRecords = 64;

size_t parts_for(const Header& header, size_t target_bytes) {
  if (header.payload_bytes > kMaxDividedBytes) return 1;
  const size_t wanted = header.payload_bytes / std::max<size_t>(target_bytes, 1);
  return std::max<size_t>(std::min(wanted, header.records / kMinPartRecords), 1);
}

InputDamage damaged(std::string detail) { return {{Fault::kMalformed, std::move(detail)}}; }
InputDamage truncated() { return damaged("the archive is truncated"); }

class ArchiveCutter : public Cutter {
 public:
  ArchiveCutter(Source& source, DescriptorSource* file) : source_(source), file_(file) {}

  bool cut(RecordPiece& piece, size_t target_bytes) override {
    if (next_part_ < parts_) {
      take_part(piece);
      return true;
    }
    while (open_ || open()) {
      const Header header = read_header();
      if (header.tag == archive::kChunkTag) {
        take_chunk(header, parts_for(header, target_bytes), piece);
        return true;
      }
      close(header);
    }
    return false;
  }

 private:
  // False if the input ends here, where another archive could have begun.
  bool open() {
    scratch_.clear();
    const bool whole = source_.read_exactly(scratch_, sizeof(archive::Opening));
    if (scratch_.empty()) return false;
    if (!archive::kMagic.starts_with(scratch_.view().substr(0, archive::kMagic.size()))) {
      throw damaged("something that is not an archive follows the archive's trailer");
    }
    if (!whole) throw truncated();
    const auto opening = load_unaligned<archive::Opening>(scratch_.data());
    if (opening.version > archive::kVersion) {
      throw damaged("the archive has format version " + std::to_string(opening.version) +
                    ", which needs a newer gpusign; this one reads version " +
                    std::to_string(archive::kVersion));
    }
    if (opening.version != archive::kVersion || opening.reserved != 0) {
      throw damaged("the archive's opening is damaged");
    }
    open_ = true;
    records_ = checksum_ = 0;
    return true;
  }

  Header read_header() {
    scratch_.clear();
    if (!source_.read_exactly(scratch_, sizeof(Header))) throw truncated();
    const auto header = load_unaligned<Header>(scratch_.data());
    if (header.check != archive::check_of(header)) {
      throw damaged("a header in the archive is damaged");
    }
    if (header.records_before != records_) {
      throw damaged("a chunk of the archive is missing, repeated or out of order");
    }
    return header;
  }

  void take_chunk(const Header& header, size_t parts, RecordPiece& piece) {
    static_assert(archive::kMaxPayloadBytes == (64 << 20) + 1024);
    if (header.payload_bytes > archive::kMaxPayloadBytes ||
        header.records > archive::kMaxChunkRecords) {
      throw InputDamage{{Fault::kTooLarge,
                         "a chunk of the archive is past the limit of 64 MiB or 16384 records"}};
    }
    if (header.records == 0) throw damaged("a chunk of the archive has no records");
    records_ += header.records;
    checksum_ += header.check;
    if (parts > 1) {
      divide(header, parts, piece);
      return;
    }

    if (file_ != nullptr) {
      if (header.payload_bytes > file_->bytes_left()) throw truncated();
      piece.deferred = file_->defer(header.payload_bytes);
    } else if (!source_.read_exactly(piece.bytes, header.payload_bytes)) {
      throw truncated();
    }
    piece.header = header;
    piece.records = header.records;
    piece.size = sizeof header + header.payload_bytes;
  }

  void divide(const Header& header, size_t parts, RecordPiece& piece) {
    scratch_.clear();
    if (!source_.read_exactly(scratch_, header.payload_bytes)) throw truncated();
    const bool is_damaged = ArchiveParser().open(header, scratch_.view()).has_value();
    divided_ = header;
    parts_ = is_damaged ? 1 : static_cast<uint32_t>(parts);  // Damage is reported once.
    next_part_ = 0;
    take_part(piece);
  }

  void take_part(RecordPiece& piece) {
    piece.header = divided_;
    piece.bytes.append(scratch_.view());
    piece.first_record = divided_.records * next_part_ / parts_;
    ++next_part_;
    piece.records = divided_.records * next_part_ / parts_ - piece.first_record;
    piece.size = (sizeof divided_ + divided_.payload_bytes) / parts_;
  }

  void close(const Header& header) {
    if (archive::bytes_of(header) != archive::trailer(records_, checksum_)) {
      throw damaged("the archive's trailer does not match its chunks");
    }
    open_ = false;
  }

  Source& source_;
  DescriptorSource* file_;
  Buffer scratch_;
  bool open_ = false;
  uint64_t records_ = 0;
  uint64_t checksum_ = 0;

  Header divided_;  // While it has parts left, its payload is in scratch_.
  uint32_t parts_ = 0;
  uint32_t next_part_ = 0;
};

}  // namespace

std::unique_ptr<Cutter> archive_cutter(Source& source, DescriptorSource* file) {
  return std::make_unique<ArchiveCutter>(source, file);
}

}  // namespace gpusign
