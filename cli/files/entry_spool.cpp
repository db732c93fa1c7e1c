#include "cli/files/entry_spool.h"

#include <fcntl.h>

#include <cstdlib>
#include <cstring>

#include "cli/descriptor.h"

namespace gpusign {
namespace {

constexpr size_t kMemoryBytes = size_t{32} << 20;

// The path follows it.
struct Header {
  size_t path_size;
  Content content;
  uint64_t signer;
};

}  // namespace

void EntrySpool::push(const ListedFile& file) {
  const Header header{file.path.size(), file.content, file.signer};
  write(&header, sizeof header);
  write(file.path.data(), file.path.size());
  ++pushed_;
}

bool EntrySpool::pop(ListedFile& file) {
  if (popped_ == pushed_) return false;
  if (popped_++ == 0 && overflow_ && std::fseek(overflow_.get(), 0, SEEK_SET) != 0) {
    throw_system_failure("write a temporary file in", directory_);
  }
  Header header{};
  read(&header, sizeof header);
  file.path.resize(header.path_size);
  read(file.path.data(), header.path_size);
  file.content = header.content;
  file.signer = header.signer;
  return true;
}

void EntrySpool::write(const void* bytes, size_t size) {
  if (!overflow_ && size > kMemoryBytes - memory_.size()) open_overflow();
  if (!overflow_) {
    memory_.reserve(kMemoryBytes);  // Pages cost nothing until they are written.
    memory_.append(static_cast<const char*>(bytes), size);
  } else if (std::fwrite(bytes, 1, size, overflow_.get()) != size) {
    throw_system_failure("write a temporary file in", directory_);
  }
}

// Each read matches one write, so it lies wholly in one place.
void EntrySpool::read(void* bytes, size_t size) {
  if (memory_read_ < memory_.size()) {
    std::memcpy(bytes, &memory_[memory_read_], size);
    memory_read_ += size;
  } else if (std::fread(bytes, 1, size, overflow_.get()) != size) {
    throw_system_failure("read a temporary file in", directory_);
  }
}

void EntrySpool::open_overflow() {
  const char* chosen = secure_getenv("TMPDIR");
  directory_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string name = directory_ + "/gpusign-XXXXXX";
  const int fd = mkostemp(name.data(), O_CLOEXEC);
  if (fd >= 0 && unlink(name.c_str()) == 0) overflow_.reset(fdopen(fd, "w+"));
  if (!overflow_) throw_system_failure("create a temporary file in", directory_);
}

}  // namespace gpusign
