#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace gpusign {

// A bump allocator over a wave's scratch. It adds no padding, so each array's size must leave the
// next one aligned.
class Carver {
 public:
  explicit Carver(void* scratch) : next_(static_cast<uint8_t*>(scratch)) {}

  template <class T>
  T* take(size_t count) {
    return reinterpret_cast<T*>(std::exchange(next_, next_ + count * sizeof(T)));
  }

 private:
  uint8_t* next_;
};

}  // namespace gpusign
