#include "cli/system/mapped_writer.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "cli/system/descriptor.h"

namespace gpusign {
namespace {

// Mapping and unmapping hold up every thread's faults, so many blocks share a window.
constexpr size_t kWindowBytes = size_t{256} << 20;
// Pages that the kernel has just cleared are still in the cache when they are filled.
constexpr size_t kStepBytes = size_t{256} << 10;
// More only fight over the file's index of pages.
constexpr unsigned kMaxCopiers = 4;

template <class Number>
Number page_floor(Number number) {
  return number - number % static_cast<Number>(sysconf(_SC_PAGESIZE));
}

}  // namespace

class MappedWriter::Window {
 public:
  Window(int fd, off_t offset, size_t least)
      : start_(page_floor(offset)),
        size_(std::max(kWindowBytes, offset - start_ + least)),
        base_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, fd, start_)) {}
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() {
    if (base_ != MAP_FAILED) munmap(base_, size_);
  }

  [[nodiscard]] bool reaches(off_t end) const { return static_cast<size_t>(end - start_) <= size_; }

  // How many bytes it copied. Populating first makes a full file system an error, and not SIGBUS.
  [[nodiscard]] size_t copy(off_t offset, std::string_view bytes) const {
    if (base_ == MAP_FAILED) return 0;
    const size_t first = offset - start_;
    size_t done = 0;
    while (done < bytes.size()) {
      const size_t step = std::min(kStepBytes, bytes.size() - done);
      if (!advise(first + done, step, MADV_POPULATE_WRITE)) break;
      std::memcpy(static_cast<char*>(base_) + first + done, bytes.data() + done, step);
      done += step;
    }
    // The file keeps the pages, and the process no longer counts them as its own.
    std::ignore = advise(first, done, MADV_DONTNEED);
    return done;
  }

 private:
  [[nodiscard]] bool advise(size_t at, size_t count, int advice) const {
    const size_t page = page_floor(at);
    return madvise(static_cast<char*>(base_) + page, at - page + count, advice) == 0;
  }

  off_t start_;
  size_t size_;
  void* base_;
};

class MappedWriter::Admission {
 public:
  explicit Admission(MappedWriter& writer) : writer_(writer) {
    std::unique_lock lock(writer_.mutex_);
    writer_.copier_left_.wait(lock, [this] { return writer_.copiers_ < kMaxCopiers; });
    ++writer_.copiers_;
  }
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  ~Admission() {
    const std::scoped_lock lock(writer_.mutex_);
    --writer_.copiers_;
    writer_.copier_left_.notify_one();
  }

 private:
  MappedWriter& writer_;
};

bool MappedWriter::suits(int fd) {
  struct statfs system {};
  rlimit space{};
  return fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC &&
         getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur == RLIM_INFINITY;
}

UnfinishedWrite MappedWriter::append(off_t size, std::string_view bytes) {
  const off_t end = size + static_cast<off_t>(bytes.size());
  if (ftruncate(fd_, end) != 0 || lseek(fd_, end, SEEK_SET) < 0) {
    throw_system_failure("write", name_);
  }
  if (!window_ || !window_->reaches(end)) {
    window_ = std::make_shared<const Window>(fd_, size, bytes.size());
  }
  return [this, window = window_, size, bytes] {
    const Admission admission(*this);
    const size_t copied = window->copy(size, bytes);
    write_unmapped(size + static_cast<off_t>(copied), bytes.substr(copied));
  };
}

// Linux before 5.14 cannot populate. Otherwise this finds the reason for a failure.
void MappedWriter::write_unmapped(off_t offset, std::string_view bytes) const {
  errno = write_fully(fd_, bytes, offset);
  if (errno != 0) throw_system_failure("write", name_);
}

}  // namespace gpusign
