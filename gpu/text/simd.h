// Sixteen bytes at a time, in vector extensions that compile to SSE2 or NEON.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace gpusign {

static_assert(std::endian::native == std::endian::little);

// A comparison gives all ones in each lane where it holds.
using I8x16 = int8_t __attribute__((vector_size(16)));
using U64x2 = uint64_t __attribute__((vector_size(16)));

template <class T>
T load_unaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_unaligned(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

inline bool any_lane(I8x16 mask) {
  const auto halves = std::bit_cast<U64x2>(mask);
  return (halves[0] | halves[1]) != 0;
}

// The index of the first lane that is set. There must be one.
inline int first_lane(I8x16 mask) {
  const auto halves = std::bit_cast<U64x2>(mask);
  return (halves[0] != 0 ? std::countr_zero(halves[0]) : 64 + std::countr_zero(halves[1])) / 8;
}

}  // namespace gpusign
