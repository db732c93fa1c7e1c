#include "gpu/base/stack_wiping.h"

#include <array>
#include <cstdint>
#include <cstring>

namespace gpusign {
namespace {

// Zeroes the caller-saved vector registers. Any call may change them, so the caller loses nothing.
void clear_vector_registers() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vl")) {
    asm volatile(R"(.irp i, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
                    vpxord %xmm\i, %xmm\i, %xmm\i
                    .endr)");
  }
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper");
  asm volatile(R"(.irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
                  pxor %xmm\i, %xmm\i
                  .endr)");
#elif defined(__aarch64__)
  // A call restores the low halves of v8 to v15, which clears their high ones.
  asm volatile(R"(.irp i, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
                  movi v\i\().2d, #0
                  .endr)");
#endif
}

}  // namespace

[[gnu::noinline]] void wipe_stack() noexcept {
  clear_vector_registers();
  std::array<uint8_t, kWipedStackBytes> frames;
  explicit_bzero(frames.data(), frames.size());
}

}  // namespace gpusign
