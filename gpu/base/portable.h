// Macros and primitives with which one source compiles for both host and device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

// GPUSIGN_HD_COLD is never inlined. GPUSIGN_HD_LARGE is inlined on the device alone, where a call
// would push its caller's state out of registers.
#ifdef __CUDACC__
#define GPUSIGN_HD __host__ __device__ __forceinline__
#define GPUSIGN_HD_LARGE GPUSIGN_HD
#define GPUSIGN_HD_COLD __host__ __device__ __noinline__ inline
#else
#define GPUSIGN_HD inline
#define GPUSIGN_HD_LARGE GPUSIGN_HD_COLD
#define GPUSIGN_HD_COLD [[gnu::noinline]] inline
#endif

#define GPUSIGN_PRAGMA(text) _Pragma(#text)
#if defined(__CUDA_ARCH__)
#define GPUSIGN_UNROLL(count) GPUSIGN_PRAGMA(unroll count)
#elif defined(__CUDACC__) || defined(__clang__) || defined(__SANITIZE_ADDRESS__)
#define GPUSIGN_UNROLL(count)
#else
#define GPUSIGN_UNROLL(count) GPUSIGN_PRAGMA(GCC unroll count)
#endif

// Unrolls a loop over values that a GPU lane keeps in registers, and the CPU in a long array.
#ifdef __CUDA_ARCH__
#define GPUSIGN_UNROLL_ON_DEVICE GPUSIGN_PRAGMA(unroll)
#else
#define GPUSIGN_UNROLL_ON_DEVICE
#endif

// Defines `name()`, which returns a table that is computed at compile time and lies in the memory
// of whichever processor asks.
#ifdef __CUDACC__
#define GPUSIGN_DEVICE_COPY(name) static __device__ const auto name##_on_device = name##_on_host;
#else
#define GPUSIGN_DEVICE_COPY(name)
#endif
#ifdef __CUDA_ARCH__
#define GPUSIGN_NEAREST_COPY(name) name##_on_device
#else
#define GPUSIGN_NEAREST_COPY(name) name##_on_host
#endif
#define GPUSIGN_TABLE(name, value)                                   \
  inline constexpr auto name##_on_host = (value);                    \
  GPUSIGN_DEVICE_COPY(name) /* NOLINT(bugprone-macro-parentheses) */ \
  GPUSIGN_HD const auto& name() { return GPUSIGN_NEAREST_COPY(name); }

namespace gpusign {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

// Reads a T from `at`, which must be aligned for it.
template <class T>
GPUSIGN_HD T load_aligned(const void* at) {
#ifdef __CUDA_ARCH__
  return *static_cast<const T*>(at);
#else
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
#endif
}

template <class T>
GPUSIGN_HD void store_aligned(void* at, const T& value) {
#ifdef __CUDA_ARCH__
  *static_cast<T*>(at) = value;
#else
  std::memcpy(at, &value, sizeof value);
#endif
}

// Tells the compiler that a pointer which was itself read from memory is into global memory. Unless
// it knows that it is not into shared memory, every load through it waits for the stores before it.
template <class T>
GPUSIGN_HD const T& in_main_memory(const void* at) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(at));
#endif
  return *static_cast<const T*>(at);
}

GPUSIGN_HD uint64_t bits_of(double value) {
#ifdef __CUDA_ARCH__
  return static_cast<uint64_t>(__double_as_longlong(value));
#else
  return load_aligned<uint64_t>(&value);
#endif
}

GPUSIGN_HD double double_of(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __longlong_as_double(static_cast<int64_t>(bits));
#else
  return load_aligned<double>(&bits);
#endif
}

// x rotated left; 0 < count < 32.
GPUSIGN_HD uint32_t rotate_left(uint32_t x, int count) { return x << count | x >> (32 - count); }

// x rotated left; 0 < count < 64.
GPUSIGN_HD uint64_t rotate_left(uint64_t x, int count) {
#ifdef __CUDA_ARCH__
  const auto low = static_cast<uint32_t>(count < 32 ? x : x >> 32);
  const auto high = static_cast<uint32_t>(count < 32 ? x >> 32 : x);
  return uint64_t{__funnelshift_l(low, high, count)} << 32 | __funnelshift_l(high, low, count);
#else
  return x << count | x >> (64 - count);
#endif
}

GPUSIGN_HD uint32_t swap_bytes(uint32_t x) {
#ifdef __CUDA_ARCH__
  return __byte_perm(x, 0, 0x0123);
#else
  return __builtin_bswap32(x);
#endif
}

GPUSIGN_HD uint64_t swap_bytes(uint64_t x) {
#ifdef __CUDA_ARCH__
  return uint64_t{swap_bytes(static_cast<uint32_t>(x))} << 32 |
         swap_bytes(static_cast<uint32_t>(x >> 32));
#else
  return __builtin_bswap64(x);
#endif
}

// The number of leading zero bits; x must not be 0.
GPUSIGN_HD int leading_zeros(uint32_t x) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(x));
#else
  return __builtin_clz(x);
#endif
}

// The place of the lowest set bit, counted from 1; 0 if there is none.
GPUSIGN_HD int first_set(uint32_t x) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(x));
#else
  return __builtin_ffs(static_cast<int>(x));
#endif
}

// The number of set bits. Only for public values: the host may use a table.
GPUSIGN_HD int count_ones(uint32_t x) {
#ifdef __CUDA_ARCH__
  return __popc(x);
#else
  return __builtin_popcount(x);
#endif
}

// The low `width` bits of x in reverse order; 0 < width <= 16.
GPUSIGN_HD constexpr int reverse_bits(int x, int width) {
  x = (x & 0x5555) << 1 | (x >> 1 & 0x5555);
  x = (x & 0x3333) << 2 | (x >> 2 & 0x3333);
  x = (x & 0x0f0f) << 4 | (x >> 4 & 0x0f0f);
  return ((x & 0xff) << 8 | x >> 8) >> (16 - width);
}

GPUSIGN_HD uint32_t multiply_high(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
#endif
}

GPUSIGN_HD int32_t multiply_high(int32_t a, int32_t b) {
#ifdef __CUDA_ARCH__
  return __mulhi(a, b);
#else
  return static_cast<int32_t>(int64_t{a} * b >> 32);
#endif
}

GPUSIGN_HD uint64_t multiply_high(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
#endif
}

// min(a, b) with no branch; a - b must not overflow.
template <class Int>
GPUSIGN_HD Int smaller(Int a, Int b) {
#ifdef __CUDA_ARCH__
  return min(a, b);
#else
  return b + ((a - b) & ((a - b) >> (8 * sizeof(Int) - 1)));
#endif
}

// |x| with no branch; x > -2^31.
GPUSIGN_HD int32_t magnitude_of(int32_t x) {
#ifdef __CUDA_ARCH__
  return abs(x);
#else
  return (x ^ x >> 31) - (x >> 31);
#endif
}

// Adds to `counter` and returns its old value. It is atomic among the threads of one launch, which
// on the host is a single thread.
template <class Int>
GPUSIGN_HD Int fetch_add(Int& counter, Int amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&counter, amount);
#else
  return (counter += amount) - amount;
#endif
}

// floor(x) with no branch; |x| < 2^63.
GPUSIGN_HD double floor_of(double x) {
#ifdef __CUDA_ARCH__
  return floor(x);
#else
  const auto truncated = static_cast<int64_t>(x);
  const auto overshot = static_cast<int64_t>(x < static_cast<double>(truncated));
  return static_cast<double>(truncated - overshot);
#endif
}

GPUSIGN_HD double fractional_part(double x) { return x - floor_of(x); }

// The nearest integer, ties to even; |x| < 2^31. The sum's last mantissa bit has weight 1.
GPUSIGN_HD int32_t round_to_int(double x) { return static_cast<int32_t>(bits_of(x + 0x1.8p52)); }

}  // namespace gpusign
