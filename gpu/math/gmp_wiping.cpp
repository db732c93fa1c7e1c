#include "gpu/math/gmp_wiping.h"

#include <gmp.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "gpu/base/stack_wiping.h"

namespace gpusign {
namespace {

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
