#include "cli/system/allocation.h"

#include <gmp.h>
#include <malloc.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "cli/system/fatal_exit.h"

namespace gpusign {
namespace {

void* reallocate(void* block, size_t size) {
  if (size == 0) {  // As OpenSSL's own allocator does.
    std::free(block);
    return nullptr;
  }
  void* moved = std::realloc(block, size);
  if (moved == nullptr) end_for_lack_of_memory();
  return moved;
}

// libcrypto wipes its keys, but not every buffer that it reads or writes one through.
void* move_and_wipe(void* block, size_t size) {
  void* moved = reallocate(nullptr, size);
  if (block == nullptr) return moved;
  const size_t held = malloc_usable_size(block);
  if (moved != nullptr) std::memcpy(moved, block, std::min(held, size));
  explicit_bzero(block, held);
  std::free(block);
  return moved;
}

}  // namespace

void end_when_allocation_fails() {
  std::set_new_handler(end_for_lack_of_memory);
  mp_set_memory_functions(
      [](size_t size) { return reallocate(nullptr, size); },
      [](void* block, size_t /*old_size*/, size_t size) { return reallocate(block, size); },
      nullptr);
  CRYPTO_set_mem_functions(
      [](size_t size, const char* /*file*/, int /*line*/) { return reallocate(nullptr, size); },
      [](void* block, size_t size, const char* /*file*/, int /*line*/) {
        return move_and_wipe(block, size);
      },
      [](void* block, const char* /*file*/, int /*line*/) { move_and_wipe(block, 0); });
}

}  // namespace gpusign
