#include "cli/certs/feed.h"

namespace gpusign::certs {
namespace {

// The first piece of a file is read under the lock, so it is kept short.
constexpr size_t kSmallBytes = size_t{256} << 10;
constexpr size_t kMaxSmallFiles = 256;
// A piece of ordinary certificates makes one batch: those of one chunk cannot overlap.
constexpr size_t kMaxEntries = 16384;
constexpr size_t kMaxEncodedBytes = x509::kMaxPieceTarget * 3 / 2;

}  // namespace

bool BundleChunk::next_piece() {
  if (!cuts_for_itself_) return std::exchange(piece_waits_, false);
  while (!open_ || !open_->cut(piece_, kSmallBytes)) {
    open_.reset();
    if (opened_ == files_.size()) return false;
    open_ = std::make_shared<OpenBundle>(files_[opened_++], x509::kMaxCertificateBytes);
    line_feeds_ = 0;
  }
  return true;
}

void BundleChunk::add(std::vector<InputObject>& objects) const {
  InputObject& object = objects.emplace_back();
  object.file = files_[opened_ - 1].name;
  object.is_foreseen = files_[opened_ - 1].fault.has_value();
  if (found_.line) object.place = {line_feeds_ + *found_.line, open_->origin()};
  if (found_.kind != x509::Found::kObject) object.fail(failure_of(found_.fault));
  if (found_.kind == x509::Found::kForeign) object.reason = Reason::kUnsupported;
}

bool BundleChunk::fill(std::vector<InputObject>& objects) {
  objects.clear();
  encoded_.clear();
  ids_.clear();
  ends_.clear();
  while (objects.size() < kMaxEntries && encoded_.size() + ids_.size() < kMaxEncodedBytes) {
    if (!scanner_ && !next_piece()) break;
    x509::BundleScanner& scanner = scanner_ ? *scanner_ : scanner_.emplace(piece_);
    if (!scanner.next(found_, encoded_)) {
      line_feeds_ += scanner.line_feeds();
      scanner_.reset();
    } else if (found_.kind != x509::Found::kBlank || !excuses_blank_) {
      add(objects);
      ids_.append(found_.id);
      ends_.push_back({encoded_.size(), ids_.size()});
    }
  }
  Ends start;  // Only now have the buffers stopped moving.
  for (size_t i = 0; i < objects.size(); start = ends_[i++]) {
    objects[i].encoded =
        as_bytes(encoded_.view().substr(start.encoded, ends_[i].encoded - start.encoded));
    objects[i].id = ids_.view().substr(start.id, ends_[i].id - start.id);
  }
  return scanner_.has_value();
}

bool BundleFeed::cut(BundleChunk& chunk) {
  chunk.files_.clear();
  chunk.open_.reset();
  chunk.line_feeds_ = 0;
  chunk.excuses_blank_ = excuses_blank_;
  const uint64_t cut_before = bytes_cut_;
  while (!cut_piece(chunk) && !gather_small_files(chunk)) {
    if (!is_large_) return false;
  }
  const OpenBundle* open = open_.get().get();
  uint64_t left = walk_.bytes_left();
  // A stream of unknown length is taken to be half done.
  if (is_large_) {
    left += open != nullptr ? open->bytes_left().value_or(bytes_cut_) : last.value().size;
  }
  chunk.chunks_to_follow_ =
      static_cast<double>(left) / static_cast<double>(bytes_cut_ - cut_before + 1);
  chunk.reach_.reset();
  if (open == nullptr || open->bytes_left()) {
    chunk.reach_ = static_cast<double>(bytes_cut_) / static_cast<double>(bytes_cut_ + left + 1);
  }
  return true;
}

bool BundleFeed::cut_piece(BundleChunk& chunk) {
  if (!is_large_) return false;
  Input& file = last.value();
  if (!open_.get()) {
    open_.set(std::make_shared<OpenBundle>(file, x509::kMaxCertificateBytes));
    is_begun_ = false;
  }
  if (!open_.get()->cut(chunk.piece_, is_begun_ ? x509::kMaxPieceTarget : kSmallBytes)) {
    open_.set(nullptr);
    is_large_ = false;
    return false;
  }
  chunk.files_.push_back(file);
  chunk.opened_ = 1;
  chunk.open_ = open_.get();
  chunk.cuts_for_itself_ = false;
  chunk.piece_waits_ = true;
  chunk.file_number_ = std::exchange(is_begun_, true) ? files_begun_ : ++files_begun_;
  bytes_cut_ += chunk.piece_.size();
  origin = std::max(origin, chunk.open_->origin());
  file.cut_short = chunk.piece_.fault.has_value();
  return true;
}

bool BundleFeed::gather_small_files(BundleChunk& chunk) {
  for (uint64_t bytes = 0; bytes < x509::kMaxPieceTarget && chunk.files_.size() < kMaxSmallFiles;) {
    const std::optional<Input> file = walk_.next();
    if (!file) break;
    last = file;
    is_large_ = file->is_stream() || file->size > kSmallBytes || !file->part.is_whole();
    if (is_large_) break;
    bytes += file->size;
    bytes_cut_ += file->size;
    chunk.files_.push_back(*file);
  }
  chunk.opened_ = 0;
  chunk.cuts_for_itself_ = true;
  chunk.file_number_ = ++files_begun_;
  return !chunk.files_.empty();
}

}  // namespace gpusign::certs
