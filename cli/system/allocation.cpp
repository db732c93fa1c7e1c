#include "cli/system/allocation.h"

#include <gmp.h>
#include <openssl/crypto.h>

#include <cstdlib>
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
        return reallocate(block, size);
      },
      nullptr);
}

}  // namespace gpusign
