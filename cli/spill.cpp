#include "cli/spill.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "cli/sudden_end.h"
#include "formats/source.h"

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
  if (!file_) {
    const char* chosen = secure_getenv("TMPDIR");
    directory_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    std::string path = directory_ + "/gpusign.XXXXXX";
    const Uninterrupted steps;
    file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file_ || unlink(path.c_str()) != 0) {
      throw_system_failure("make a temporary file in", directory_);
    }
  }
  errno = write_fully(file_.get(), bytes);
  if (errno != 0) throw_system_failure("write a temporary file in", directory_);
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
  try {
    if (step != 0) FileRange{file_.get(), file_read_, step}.read(window_);
  } catch (const InputDamage& damage) {
    throw std::runtime_error("a temporary file in " + directory_ + ": " + damage.fault.detail);
  }
  file_read_ += step;
  if (file_read_ < file_size_) return;
  window_.append(pending_.view());
  pending_.clear();
}

}  // namespace gpusign
