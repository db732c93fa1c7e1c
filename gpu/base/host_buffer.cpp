#include "gpu/base/host_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

namespace gpusign {
namespace {

void* map(size_t size) {
  return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// Enlarges a mapping by moving its pages, so that no copy of a secret stays behind.
void* remap(void* memory, size_t old_size, size_t size) {
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer does not see mremap. Unless mmap gives the new addresses, it reports races with
  // their last user.
  void* place = map(size);
  if (place == MAP_FAILED) return place;
  return mremap(memory, old_size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place);
#else
  return mremap(memory, old_size, size, MREMAP_MAYMOVE);
#endif
}

}  // namespace

void HostBuffer::release() noexcept {
  if (data_ == nullptr) return;
  explicit_bzero(data_, high_water_);
  unpin();
  munmap(std::exchange(data_, nullptr), capacity_);
  size_ = high_water_ = capacity_ = 0;
}

void HostBuffer::grow(size_t size) {
  constexpr size_t kSmallest = size_t{64} << 10;
  const size_t capacity = std::bit_ceil(std::max(size, kSmallest));
  unpin();
  void* memory = data_ == nullptr ? map(capacity) : remap(data_, capacity_, capacity);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  // Huge pages halve the time to pin. If the system refuses them, pinning is only slower.
  if (capacity >= (size_t{2} << 20)) madvise(memory, capacity, MADV_HUGEPAGE);
  data_ = static_cast<uint8_t*>(memory);
  capacity_ = capacity;
}

void HostBuffer::unpin() noexcept {
  if (unpin_ != nullptr) std::exchange(unpin_, nullptr)(data_);
}

}  // namespace gpusign
