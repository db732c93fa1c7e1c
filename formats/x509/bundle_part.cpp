// Gives one part of a bundle: by seeking in plain text, and else by trimming pieces of the whole.
#include <unistd.h>

#include <utility>

#include "formats/asn1/pem.h"
#include "formats/x509/bundle.h"

namespace gpusign::x509 {
namespace {

// The reader of another part may well have read it, and so would place the borders elsewhere.
void throw_if_unreadable(const BundlePiece& piece) {
  if (piece.fault && piece.fault->kind == Fault::kUnreadable) throw InputDamage{*piece.fault};
}

uint64_t decoded_size(int fd, size_t max_object_bytes, unsigned threads) {
  BundleCutter cutter(fd, max_object_bytes, threads);
  uint64_t size = 0;
  for (BundlePiece piece; cutter.cut(piece); size += piece.size()) throw_if_unreadable(piece);
  seek_to(fd, 0);
  return size;
}

// The first place from `wanted` on where the piece could have been cut. Both it and `start`, the
// piece's own place, count from the start of the input; the result counts from the piece's.
size_t find_border(const BundlePiece& piece, uint64_t start, uint64_t wanted) {
  const std::string_view bytes = piece.bytes.view();
  if (wanted <= start) return 0;
  if (wanted - start >= bytes.size()) return bytes.size();
  size_t border = 0;
  if (piece.format == Format::kDer) {
    while (border < wanted - start) border += size_of_value(as_bytes(bytes.substr(border)));
    return border;
  }
  if (piece.format == Format::kRecords) {
    return std::min(bytes.find('\n', wanted - start - 1), bytes.size() - 1) + 1;
  }
  // The first part must hold a block, or it would say that the file has none.
  if (start == 0) border = std::min(find_reported_block(bytes), bytes.size()) + 1;
  return std::min(bytes.find(pem::kBegin, std::max(border, wanted - start)), bytes.size());
}

}  // namespace

BundlePartCutter::BundlePartCutter(int fd, size_t max_object_bytes, FilePart part, unsigned threads)
    : part_(part), cutter_(std::make_unique<BundleCutter>(fd, max_object_bytes, threads)) {
  if (part.is_whole()) return;
  try {
    if (const std::optional<uint64_t> begin = cutter_->narrow(part)) {
      origin_ = *begin;
      return;
    }
    seek_to(fd, 0);
    const uint64_t size = decoded_size(fd, max_object_bytes, threads);
    if (!part.is_first()) begin_ = std::max<uint64_t>(portion(size, part.begin, part.size), 1);
    if (!part.is_last()) end_ = std::max<uint64_t>(portion(size, part.end, part.size), 1);
    cutter_ = std::make_unique<BundleCutter>(fd, max_object_bytes, threads);
  } catch (const InputDamage& damage) {
    if (part.is_last() || damage.fault.kind == Fault::kUnreadable) failure_ = damage.fault;
    ended_ = true;
  }
  trims_ = true;
}

bool BundlePartCutter::cut(BundlePiece& piece, size_t target_bytes) {
  if (!trims_) return cutter_->cut(piece, target_bytes);
  try {
    if (cut_decoded(piece, target_bytes)) return true;
  } catch (const InputDamage& damage) {
    failure_ = damage.fault;
  }
  ended_ = true;
  piece.clear();
  piece.fault = std::exchange(failure_, std::nullopt);
  return piece.fault.has_value();
}

bool BundlePartCutter::cut_decoded(BundlePiece& piece, size_t target_bytes) {
  while (!ended_ && offset_ < end_ && cutter_->cut(piece, target_bytes)) {
    piece.load();
    throw_if_unreadable(piece);
    if (trim(piece)) return true;
  }
  return false;
}

// False if nothing of the piece is left.
bool BundlePartCutter::trim(BundlePiece& piece) {
  const uint64_t start = std::exchange(offset_, offset_ + piece.bytes.size());
  const size_t from = find_border(piece, start, begin_);
  const size_t to = find_border(piece, start, end_);
  const std::string_view bytes = piece.bytes.view();
  lines_passed_ += count_line_feeds(bytes.substr(0, from));

  piece.is_last &= to == bytes.size();
  piece.is_whole &= part_.is_first() && !piece.fault;
  if (!part_.is_last()) piece.fault.reset();  // Nothing follows it, so it is the last part's.
  if (from == to && !piece.is_whole && !piece.fault) return false;
  if (from != 0) std::memmove(piece.bytes.data(), bytes.data() + from, to - from);
  piece.bytes.truncate(to - from);
  piece.passed = std::exchange(lines_passed_, 0);
  return true;
}

}  // namespace gpusign::x509
