// Walks an archive from header to header, and checks that every chunk is there, once and in order.
#include "formats/piece.h"

namespace gpusign {
namespace {

using archive::Header;

InputDamage damaged(std::string detail) { return {{Fault::kMalformed, std::move(detail)}}; }
InputDamage truncated() { return damaged("the archive is truncated"); }

class ArchiveCutter : public Cutter {
 public:
  ArchiveCutter(Source& source, DescriptorSource* file) : source_(source), file_(file) {}

  bool cut(Piece& piece, size_t /*target_bytes*/) override {
    while (open_ || open()) {
      const Header header = read_header();
      if (header.tag == archive::kChunkTag) {
        take_chunk(header, piece);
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

  void take_chunk(const Header& header, Piece& piece) {
    static_assert(archive::kMaxPayloadBytes == (64 << 20) + 1024);
    if (header.payload_bytes > archive::kMaxPayloadBytes ||
        header.records > archive::kMaxChunkRecords) {
      throw InputDamage{{Fault::kTooLarge,
                         "a chunk of the archive is past the limit of 64 MiB or 16384 records"}};
    }
    if (header.records == 0) throw damaged("a chunk of the archive has no records");
    if (file_ != nullptr) {
      if (header.payload_bytes > file_->bytes_left()) throw truncated();
      piece.deferred = file_->defer(header.payload_bytes);
    } else if (!source_.read_exactly(piece.bytes, header.payload_bytes)) {
      throw truncated();
    }
    piece.header = header;
    piece.size = sizeof header + header.payload_bytes;
    records_ += header.records;
    checksum_ += header.check;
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
};

}  // namespace

std::unique_ptr<Cutter> archive_cutter(Source& source, DescriptorSource* file) {
  return std::make_unique<ArchiveCutter>(source, file);
}

}  // namespace gpusign
