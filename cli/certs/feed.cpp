#include "cli/certs/feed.h"

namespace gpusign::certs {
namespace {

// The first piece of a file is read under the lock, so it is kept short.
constexpr size_t kSmallBytes = size_t{256} << 10;
constexpr size_t kMaxSmallFiles = 256;
// A piece of ordinary certificates makes one batch: those of one share cannot overlap.
constexpr size_t kMaxEntries = 16384;
constexpr size_t kMaxEncodedBytes = x509::kMaxPieceTarget * 3 / 2;

Reason reason_of(const x509::BundleEntry& entry) {
  if (entry.kind == x509::BundleEntry::kForeign) return Reason::kUnsupported;
  if (entry.fault.kind == Fault::kTooLarge) return Reason::kTooLarge;
  return entry.fault.kind == Fault::kUnreadable ? Reason::kUnreadable : Reason::kMalformed;
}

}  // namespace

bool Share::next_piece() {
  if (!cuts_for_itself_) return std::exchange(piece_waits_, false);
  while (!open_ || !open_->cut(piece_, kSmallBytes)) {
    open_.reset();
    if (opened_ == files_.size()) return false;
    open_ = std::make_shared<OpenBundle>(files_[opened_++], x509::kMaxCertificateBytes);
    line_feeds_ = 0;
  }
  return true;
}

void Share::add(std::vector<Entry>& entries) const {
  Entry& entry = entries.emplace_back();
  entry.file = files_[opened_ - 1].name;
  entry.is_foreseen = files_[opened_ - 1].fault.has_value();
  if (found_.line) entry.line = line_feeds_ + *found_.line;
  if (found_.kind != x509::BundleEntry::kObject) entry.fail(reason_of(found_), found_.fault.detail);
}

bool Share::fill(std::vector<Entry>& entries) {
  entries.clear();
  encoded_.clear();
  ends_.clear();
  while (entries.size() < kMaxEntries && encoded_.size() < kMaxEncodedBytes) {
    if (!scanner_ && !next_piece()) break;
    x509::BundleScanner& scanner = scanner_ ? *scanner_ : scanner_.emplace(piece_);
    if (!scanner.next(found_, encoded_)) {
      line_feeds_ += scanner.line_feeds();
      scanner_.reset();
    } else if (found_.kind != x509::BundleEntry::kBlank || !excuses_blank_) {
      add(entries);
      ends_.push_back(encoded_.size());
    }
  }
  size_t start = 0;  // Only now has the buffer stopped moving.
  for (size_t i = 0; i < entries.size(); start = ends_[i++]) {
    entries[i].encoded = as_bytes(encoded_.view().substr(start, ends_[i] - start));
  }
  return scanner_.has_value();
}

// An only input that is empty gives no records, and the run as a whole reports that.
Feed::Feed(std::span<const Input> inputs, const Outputs& outputs, bool allow_empty,
           const std::optional<Division>& division)
    : walk_(inputs, outputs, allow_empty, division),
      excuses_blank_(allow_empty || (inputs.size() == 1 && !inputs.front().is_directory)) {}

bool Feed::deal(Share& share) {
  share.files_.clear();
  share.open_.reset();
  share.line_feeds_ = 0;
  share.excuses_blank_ = excuses_blank_;
  const uint64_t dealt_before = bytes_dealt_;
  while (!deal_piece(share) && !deal_small_files(share)) {
    if (!large_) return false;
  }
  uint64_t left = walk_.bytes_left();
  // A stream of unknown length is taken to be half done.
  if (large_) left += open_ ? open_->bytes_left().value_or(bytes_dealt_) : large_->size.value_or(0);
  share.shares_to_follow_ =
      static_cast<double>(left) / static_cast<double>(bytes_dealt_ - dealt_before + 1);
  share.reach_.reset();
  if (!open_ || open_->bytes_left()) {
    share.reach_ = static_cast<double>(bytes_dealt_) / static_cast<double>(bytes_dealt_ + left + 1);
  }
  return true;
}

bool Feed::deal_piece(Share& share) {
  if (!large_) return false;
  const BundleFile& file = *large_;
  if (!open_) {
    set_open(std::make_shared<OpenBundle>(file, x509::kMaxCertificateBytes));
    is_begun_ = false;
  }
  if (!open_->cut(share.piece_, is_begun_ ? x509::kMaxPieceTarget : kSmallBytes)) {
    set_open(nullptr);
    large_.reset();
    return false;
  }
  share.files_.push_back(file);
  share.opened_ = 1;
  share.open_ = open_;
  share.cuts_for_itself_ = false;
  share.piece_waits_ = true;
  share.continues_file_ = std::exchange(is_begun_, true);
  bytes_dealt_ += share.piece_.size();
  cut_short_ = share.piece_.fault.has_value();
  if (cut_short_ && !file.part.is_last()) failure_ = stopped_in(file.name, file.part);
  return true;
}

bool Feed::deal_small_files(Share& share) {
  for (uint64_t bytes = 0; bytes < x509::kMaxPieceTarget && share.files_.size() < kMaxSmallFiles;) {
    std::optional<BundleFile> file = walk_.next();
    if (file) continues_ = !file->part.is_first();
    if (!file || !file->size || *file->size > kSmallBytes || !file->part.is_whole()) {
      large_ = std::move(file);
      break;
    }
    bytes += *file->size;
    bytes_dealt_ += *file->size;
    share.files_.push_back(std::move(*file));
  }
  share.opened_ = 0;
  share.cuts_for_itself_ = true;
  share.continues_file_ = false;
  return !share.files_.empty();
}

void Feed::set_open(std::shared_ptr<OpenBundle> bundle) {
  const std::scoped_lock lock(cancel_mutex_);
  if (cancelled_) throw InputCancelled();
  open_ = std::move(bundle);
}

void Feed::cancel() {
  const std::scoped_lock lock(cancel_mutex_);
  cancelled_ = true;
  if (open_) open_->cancel();
}

}  // namespace gpusign::certs
