// The one serial step of reading a bundle, so it looks at as little of a regular file as it can.
#include <utility>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "formats/keys/content_info.h"
#include "formats/x509/bundle.h"
#include "formats/x509/bundle_damage.h"

namespace gpusign::x509 {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kFirstWindowBytes = size_t{16} << 10;

// The size of the whole values at the front of the piece. Gives it a fault if no more can follow.
size_t settled_der(BundlePiece& piece, bool at_end) {
  const Bytes all = as_bytes(piece.bytes.view());
  Bytes rest = all;
  const auto stop = [&](Fault fault, Loss loss = Loss::kUnknown) {
    if (!piece.fault) {
      piece.fault = std::move(fault);
      piece.loss = loss;
    }
    return all.size() - rest.size();
  };
  const auto malformed = [](std::string_view why) {
    return Fault{Fault::kMalformed, "the DER is malformed: " + std::string(why)};
  };
  try {
    while (!rest.empty() && (at_end || rest.size() >= kContentInfoHeadBytes)) {
      if (rest.front() != der::kSequence)
        return stop(malformed("other bytes follow a whole value"));
      // A container may be BER, whose size shows only at its end.
      const size_t size = is_container(rest) ? whole_ber_size(rest).value_or(rest.size() + 1)
                                             : der::Reader(rest).next_size();
      if (size > size_limit(rest, piece.max_object_bytes)) {
        return stop(oversized_value(rest, piece.max_object_bytes));
      }
      if (size > rest.size()) {
        if (!at_end) break;
        return is_container(rest) ? stop(endless_container(rest))
                                  : stop(malformed("it is cut short"), loss_of(rest, Label::kNone));
      }
      rest = rest.subspan(size);
    }
  } catch (const der::Error& error) {
    return stop(malformed(error.what()));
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
  if (source_ != nullptr) return;
  source_ = &input_.open();
  file_ = input_.plain_file();
}

std::optional<uint64_t> BundleCutter::narrow(FilePart part) {
  open();
  if (file_ == nullptr) return std::nullopt;
  Buffer start;
  for (size_t size = kFirstWindowBytes; !format_; size = std::min(2 * size, most_held())) {
    file_->peek(size, start);
    format_ = recognise(start.view(), start.size() < size || size == most_held());
  }
  if (format_ == Format::kDer) return std::nullopt;
  if (format_ == Format::kPem) {
    // The first part must hold a block, or it would say that the file has none.
    const size_t first = find_reported_block(start.view());
    if (first == kNowhere || start.view().find('\n', first) == kNowhere) return std::nullopt;
    if (!part.is_first()) part.begin = std::max<uint64_t>(part.begin, first + 1);
    part.end = std::max<uint64_t>(part.end, first + 1);
  }

  const uint64_t begin = file_->narrow(part, border_of(*format_));
  begun_ = !part.is_first();
  ended_ = file_->bytes_left() == 0;
  ends_early_ = begin + file_->bytes_left() < part.size;
  return begin;
}

bool BundleCutter::cut(BundlePiece& piece, size_t target_bytes) {
  if (ended_) return false;
  piece.clear();
  piece.format = format_.value_or(Format::kPem);
  piece.max_object_bytes = max_object_bytes_;
  const size_t target = std::clamp<size_t>(target_bytes, 1, kMaxPieceTarget);
  try {
    open();
    if (in_long_line_) skip_rest_of_line(piece.bytes);
    if (ended_) return false;
    // Past the first piece of a text file, the reading is left to the scanner's thread.
    if (file_ != nullptr && begun_ && piece.format != Format::kDer) {
      piece.deferred = file_->defer_to_border(target, border_of(piece.format));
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
    const size_t goal = std::min(held + std::max(held, target), most_held());
    Source::Outcome outcome = Source::Outcome::kEnd;
    try {
      outcome = input_.fill(piece.bytes, goal, held);
    } catch (const InputDamage& damage) {
      piece.fault = damage.fault;  // What came before it is still good.
    }
    ended_ = outcome == Source::Outcome::kEnd;
    const std::string_view text = piece.bytes.view();
    if (!format_) format_ = recognise(text, ended_ || piece.fault || text.size() >= most_held());
    if (!format_) continue;
    if (format_ == Format::kRecords && !takes_records_) format_ = Format::kPem;
    piece.format = *format_;
    switch (piece.format) {
      case Format::kPem: settled = settled_text(piece, outcome); break;
      case Format::kDer: settled = settled_der(piece, ended_); break;
      case Format::kRecords: settled = settled_lines(text); break;
    }
  }
  piece.is_last = ended_ && !ends_early_;
  piece.is_whole = ended_ && !begun_;

  input_.put_back(piece.bytes.view().substr(settled));
  piece.bytes.truncate(settled);
}

// The whole lines at the front of the text, or the start of one that is too long to hold.
size_t BundleCutter::settled_lines(std::string_view text) {
  if (ended_) return text.size();
  const size_t size = border_of(Format::kRecords).last_in(text);
  in_long_line_ = size == 0 && text.size() >= most_held();
  return in_long_line_ ? text.size() : size;
}

// Its line feed is left, to be counted.
void BundleCutter::skip_rest_of_line(Buffer& scratch) {
  while (in_long_line_ && !ended_) {
    ended_ = source_->read(scratch, kWindowBytes) == Source::Outcome::kEnd;
    if (const size_t end = scratch.view().find('\n'); end != kNowhere) {
      input_.put_back(scratch.view().substr(end));
      in_long_line_ = false;
    }
    scratch.clear();
  }
}

// How much of the text can be scanned without what follows.
size_t BundleCutter::settled_text(BundlePiece& piece, Source::Outcome outcome) const {
  const std::string_view text = piece.bytes.view();
  const size_t first = begun_ ? 0 : find_reported_block(text);
  const size_t second = first == kNowhere ? kNowhere : text.find(pem::kBegin, first + 1);
  if (second == kNowhere && text.size() >= most_held()) {
    piece.fault = {Fault::kTooLarge,
                   "the text from here to the next PEM block is over the limit of " +
                       std::to_string(max_section_bytes_ >> 20) + " MiB"};
    return 0;
  }
  if (outcome == Source::Outcome::kEnd) return text.size();
  if (outcome == Source::Outcome::kTimeout && first != kNowhere && ends_with_end_line(text)) {
    return text.size();
  }
  return second == kNowhere ? 0 : border_of(Format::kPem).last_in(text);
}

}  // namespace gpusign::x509
