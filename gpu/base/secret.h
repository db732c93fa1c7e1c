// Memory that is wiped however its scope ends.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

namespace gpusign {

template <class T>
struct WipingAllocator {
  using value_type = T;

  WipingAllocator() = default;
  template <class U>
  explicit WipingAllocator(const WipingAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* memory, size_t count) {
    explicit_bzero(memory, count * sizeof(T));
    std::allocator<T>().deallocate(memory, count);
  }
  friend bool operator==(const WipingAllocator&, const WipingAllocator&) = default;
};

template <class T>
using SecretVector = std::vector<T, WipingAllocator<T>>;
using SecretBytes = SecretVector<uint8_t>;

// A trivially copyable secret on the heap. It starts as zeros, and is wiped when it is freed.
template <class T>
class Secret {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  T& expose() { return value_.front(); }
  [[nodiscard]] const T& expose() const { return value_.front(); }

 private:
  SecretVector<T> value_ = SecretVector<T>(1);
};

}  // namespace gpusign
