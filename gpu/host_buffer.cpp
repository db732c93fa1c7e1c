#include "gpu/host_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

namespace gpusign {

HostBuffer::~HostBuffer() {
  if (data_ == nullptr) return;
  explicit_bzero(data_, high_water_);
  unpin();
  munmap(data_, capacity_);
}

void HostBuffer::grow(size_t size) {
  constexpr size_t kSmallest = size_t{64} << 10;
  const size_t capacity = std::bit_ceil(std::max(size, kSmallest));
  unpin();
  // Remapping moves the pages themselves, so no copy of a secret stays behind.
  void* memory = data_ == nullptr ? mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                  : mremap(data_, capacity_, capacity, MREMAP_MAYMOVE);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<uint8_t*>(memory);
  capacity_ = capacity;
}

void HostBuffer::unpin() noexcept {
  if (unpin_ != nullptr) std::exchange(unpin_, nullptr)(data_);
}

}  // namespace gpusign
