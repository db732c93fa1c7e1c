#include "cli/system/spill.h"

#include <algorithm>
#include <cstring>

namespace gpusign {
namespace {

constexpr size_t kStepBytes = size_t{256} << 10;

}  // namespace

void Spill::write(std::string_view bytes) {
  written_ += bytes.size();
  if (written_ <= memory_bytes_) {
    window_.append(bytes);
  } else if (pending_.size() + bytes.size() <= kStepBytes) {
    pending_.append(bytes);
  } else {
    write_file(pending_.view());
    pending_.clear();
    write_file(bytes);
  }
}

void Spill::write_file(std::string_view bytes) {
  (file_ ? *file_ : file_.emplace()).write(bytes);
  file_size_ += bytes.size();
}

std::string_view Spill::read(size_t size) {
  if (window_.size() - consumed_ < size) refill(size);
  read_ += size;
  return window_.view().substr(std::exchange(consumed_, consumed_ + size), size);
}

void Spill::refill(size_t size) {
  const size_t kept = window_.size() - consumed_;
  if (kept != 0) std::memmove(window_.data(), window_.data() + consumed_, kept);
  window_.truncate(kept);
  consumed_ = 0;

  const size_t step =
      std::min<uint64_t>(std::max(size - kept, kStepBytes), file_size_ - file_read_);
  if (file_ && step != 0) file_->read(file_read_, step, window_);
  file_read_ += step;
  if (file_read_ < file_size_) return;
  window_.append(pending_.view());
  pending_.clear();
}

}  // namespace gpusign
