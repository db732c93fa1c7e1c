#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace gpusign {

// Growable page-aligned memory that a device can pin. It is wiped before it is given back.
class HostBuffer {
 public:
  using Unpin = std::function<void(void* memory)>;  // It must not throw.

  HostBuffer() = default;
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer() { release(); }

  [[nodiscard]] uint8_t* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }

  // Keeps the content. Growth past the capacity moves and unpins it.
  void resize(size_t size) {
    if (size > capacity_) grow(size);
    size_ = size;
    high_water_ = std::max(high_water_, size);
  }

  // Wipes it and gives it back, which leaves it empty.
  void release() noexcept;

  [[nodiscard]] bool is_pinned() const { return unpin_ != nullptr; }
  void mark_pinned(Unpin undo) { unpin_ = std::move(undo); }

 private:
  void grow(size_t size);
  void unpin() noexcept;

  uint8_t* data_ = nullptr;
  size_t size_ = 0;
  size_t high_water_ = 0;
  size_t capacity_ = 0;
  Unpin unpin_;
};

}  // namespace gpusign
