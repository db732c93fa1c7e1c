#include "gpu/math/gmp_wiping.h"

#include <gmp.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <mutex>

namespace gpusign {
namespace {

// Solving an NTRU equation of degree 1024 with GMP 6.2 on x86-64 uses 26 KiB.
constexpr size_t kStackBytes = size_t{64} * 1024;

void* (*inner_allocate)(size_t) = nullptr;
void (*inner_free)(void*, size_t) = nullptr;

void wiping_free(void* block, size_t size) {
  explicit_bzero(block, size);
  inner_free(block, size);
}

// GMP's allocators never return null.
void* wiping_reallocate(void* block, size_t old_size, size_t new_size) {
  void* moved = inner_allocate(new_size);
  std::memcpy(moved, block, std::min(old_size, new_size));
  wiping_free(block, old_size);
  return moved;
}

[[gnu::noinline]] void wipe_stack() {
  std::array<uint8_t, kStackBytes> stack;
  explicit_bzero(stack.data(), stack.size());
}

}  // namespace

GmpWipingScope::GmpWipingScope() {
  static std::once_flag installed;
  std::call_once(installed, [] {
    mp_get_memory_functions(&inner_allocate, nullptr, &inner_free);
    mp_set_memory_functions(inner_allocate, wiping_reallocate, wiping_free);
  });
}

GmpWipingScope::~GmpWipingScope() { wipe_stack(); }

}  // namespace gpusign
