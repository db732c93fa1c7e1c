#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace gpusign {

// Hands out a wave's scratch, in pieces that keep it aligned for those that follow.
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
