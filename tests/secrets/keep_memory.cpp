// A library to preload. It lets no memory be reused or given back, and at exit writes all of it to
// the file $KEEP_MEMORY, so that whatever was not wiped can be found. It also appends each seed
// that the process draws to the file $KEEP_SEEDS.
#include <fcntl.h>
#include <malloc.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr size_t kPageBytes = 4096;
constexpr size_t kSeedBytes = 32;  // Less is a salt, an IV or a name.

void append(int fd, const void* bytes, size_t size) {
  if (write(fd, bytes, size) != static_cast<ssize_t>(size)) abort();
}

int open_named(const char* variable, int mode) {
  const char* path = getenv(variable);
  return path != nullptr ? open(path, O_WRONLY | O_CREAT | mode, 0600) : -1;
}

// A preloaded library ends after the program's own static objects.
[[gnu::destructor]] void write_memory() {
  static const std::array<char, kPageBytes> blank{};
  const int out = open_named("KEEP_MEMORY", O_TRUNC);
  FILE* maps = fopen("/proc/self/maps", "r");
  char* first = nullptr;
  char* end = nullptr;
  char writable = 0;
  while (fscanf(maps, "%p-%p %*c%c%*[^\n]", reinterpret_cast<void**>(&first),
                reinterpret_cast<void**>(&end), &writable) == 3) {
    for (const char* page = first; writable == 'w' && page != end; page += kPageBytes) {
      if (memcmp(page, blank.data(), kPageBytes) != 0) append(out, page, kPageBytes);
    }
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" {

void free(void* /*block*/) noexcept {}

int munmap(void* /*pages*/, size_t /*size*/) noexcept { return 0; }

void* realloc(void* block, size_t size) noexcept {
  void* moved = malloc(size);
  if (block != nullptr && moved != nullptr) {
    memcpy(moved, block, std::min(size, malloc_usable_size(block)));
  }
  return moved;
}

ssize_t getrandom(void* out, size_t size, unsigned flags) {
  const ssize_t got = syscall(SYS_getrandom, out, size, flags);
  if (size >= kSeedBytes && got > 0) {
    const int log = open_named("KEEP_SEEDS", O_APPEND);
    append(log, out, got);
    close(log);
  }
  return got;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
