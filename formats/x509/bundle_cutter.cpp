// The one serial step of reading a bundle, so it looks at as little of a regular file as it can.
#include <utility>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "formats/x509/bundle.h"

namespace gpusign::x509 {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kFirstWindowBytes = size_t{16} << 10;
constexpr size_t kSniffedBytes = 7;

// No UTF-8 text has a byte above 127 after its first '0'. The short form needs more evidence: the
// signed part, and in it a version or an algorithm.
bool starts_as_der(Bytes bytes) {
  if (bytes.size() < 2 || bytes[0] != der::kSequence) return false;
  if (bytes[1] >= 0x80 && bytes[1] < 0xc0) return true;
  return bytes.size() >= kSniffedBytes && bytes[2] == der::kSequence &&
         (bytes[4] == der::kInteger || bytes[6] == der::kOid);
}

// The size of the whole values at the front of the piece. Gives it a fault if no more can follow.
size_t settled_der(BundlePiece& piece, bool at_end) {
  const Bytes all = as_bytes(piece.bytes.view());
  Bytes rest = all;
  const auto stop = [&](Fault fault) {
    if (!piece.fault) piece.fault = std::move(fault);
    return all.size() - rest.size();
  };
  try {
    while (!rest.empty() && (at_end || rest.size() >= der::kMaxHeaderBytes)) {
      if (rest.front() != der::kSequence) throw der::Error("other bytes follow a whole value");
      const size_t size = der::Reader(rest).next_size();
      if (size > piece.max_object_bytes) return stop(oversized_object(piece.max_object_bytes));
      if (size > rest.size() && at_end) throw der::Error("it is cut short");
      if (size > rest.size()) break;
      rest = rest.subspan(size);
    }
  } catch (const der::Error& error) {
    return stop({Fault::kMalformed, std::string("the DER is malformed: ") + error.what()});
  }
  return all.size() - rest.size();
}

bool ends_with_end_line(std::string_view text) {
  if (!text.ends_with('\n')) return false;
  text.remove_suffix(text.ends_with("\r\n") ? 2 : 1);
  text.remove_prefix(text.rfind('\n') + 1);
  if (!text.starts_with(pem::kEnd)) return false;
  text.remove_prefix(pem::kEnd.size());
  return pem::take_label(text) && text.empty();
}

}  // namespace

size_t find_reported_block(std::string_view text) {
  for (size_t at = text.find(pem::kBegin); at != kNowhere; at = text.find(pem::kBegin, at + 1)) {
    std::string_view rest = text.substr(at + pem::kBegin.size());
    const std::optional<std::string_view> label = pem::take_label(rest);
    if (!label || !is_passed_over(*label)) return at;
  }
  return kNowhere;
}

// A section has room for any spelling of an object. A piece that was cut unseen is too small to
// hold an oversized one.
BundleCutter::BundleCutter(int fd, size_t max_object_bytes, unsigned threads)
    : input_(fd, {}, threads),
      max_object_bytes_(max_object_bytes),
      max_section_bytes_(std::max(2 * max_object_bytes, kLeastSectionLimit)) {}

std::optional<uint64_t> BundleCutter::bytes_left() const {
  if (ended_) return 0;
  return file_ != nullptr ? std::optional(file_->bytes_left()) : std::nullopt;
}

void BundleCutter::open() {
  if (std::exchange(is_open_, true)) return;
  input_.open();
  file_ = input_.plain_file();
}

std::optional<uint64_t> BundleCutter::narrow(FilePart part) {
  open();
  if (file_ == nullptr) return std::nullopt;
  Buffer start;
  file_->peek(kFirstWindowBytes, start);
  // The first part must hold a block, or it would say that the file has none.
  const size_t first = find_reported_block(start.view());
  if (first == kNowhere || start.view().find('\n', first) == kNowhere ||
      starts_as_der(as_bytes(start.view()))) {
    return std::nullopt;
  }
  if (!part.is_first()) part.begin = std::max<uint64_t>(part.begin, first + 1);
  part.end = std::max<uint64_t>(part.end, first + 1);

  const uint64_t begin = file_->narrow(part, kPemBorder);
  begun_ = !part.is_first();
  ended_ = file_->bytes_left() == 0;
  ends_early_ = begin + file_->bytes_left() < part.size;
  return begin;
}

bool BundleCutter::cut(BundlePiece& piece, size_t target_bytes) {
  if (ended_) return false;
  piece.clear();
  piece.is_der = is_der_;
  piece.max_object_bytes = max_object_bytes_;
  const size_t target = std::clamp(target_bytes, kSniffedBytes, kMaxPieceTarget);
  try {
    open();
    // Past the first piece of a PEM file, the reading is left to the scanner's thread.
    if (file_ != nullptr && begun_ && !is_der_) {
      piece.deferred = file_->defer_to_border(target, kPemBorder);
    }
    if (!piece.deferred) read(piece, target);
  } catch (const InputDamage& damage) {
    piece.bytes.clear();
    piece.fault = damage.fault;
  }
  begun_ = true;
  ended_ |= piece.fault.has_value();
  return true;
}

void BundleCutter::read(BundlePiece& piece, size_t target) {
  size_t settled = 0;
  while (settled == 0 && !ended_ && !piece.fault) {
    // Doubling keeps the work of scanning a long section again and again linear.
    const size_t held = piece.bytes.size();
    const size_t goal =
        std::min(held + std::max(held, target), max_section_bytes_ + pem::kBegin.size());
    Source::Outcome outcome = Source::Outcome::kEnd;
    try {
      outcome = input_.fill(piece.bytes, goal, held);
    } catch (const InputDamage& damage) {
      piece.fault = damage.fault;  // What came before it is still good.
    }
    ended_ = outcome == Source::Outcome::kEnd;
    if (!begun_) piece.is_der = is_der_ = starts_as_der(as_bytes(piece.bytes.view()));
    settled = is_der_ ? settled_der(piece, ended_) : settled_text(piece, outcome);
  }
  piece.is_last = ended_ && !ends_early_;
  piece.is_whole = ended_ && !begun_;

  input_.put_back(piece.bytes.view().substr(settled));
  piece.bytes.truncate(settled);
}

// How much of the text can be scanned without what follows.
size_t BundleCutter::settled_text(BundlePiece& piece, Source::Outcome outcome) const {
  const std::string_view text = piece.bytes.view();
  const size_t first = begun_ ? 0 : find_reported_block(text);
  const size_t second = first == kNowhere ? kNowhere : text.find(pem::kBegin, first + 1);
  if (second == kNowhere && text.size() >= max_section_bytes_ + pem::kBegin.size()) {
    piece.fault = {Fault::kTooLarge,
                   "the text from here to the next PEM block is over the limit of " +
                       std::to_string(max_section_bytes_ >> 20) + " MiB"};
    return 0;
  }
  if (outcome == Source::Outcome::kEnd) return text.size();
  if (outcome == Source::Outcome::kTimeout && first != kNowhere && ends_with_end_line(text)) {
    return text.size();
  }
  return second == kNowhere ? 0 : kPemBorder.last_in(text);
}

}  // namespace gpusign::x509
