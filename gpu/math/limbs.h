// Unsigned integers in 32-bit limbs, lowest first. They hold public values only, so nothing that
// is built on them is constant-time.
#pragma once

#include <string_view>

#include "gpu/base/portable.h"

namespace gpusign {

template <size_t kCount>
using Limbs = std::array<uint32_t, kCount>;

// A constant from its lower-case hex, as standards print it.
template <size_t kCount>
constexpr Limbs<kCount> limbs_of_hex(std::string_view hex) {
  Limbs<kCount> limbs{};
  for (size_t i = 0; i < hex.size(); ++i) {
    const char digit = hex[hex.size() - 1 - i];
    limbs[i / 8] |= static_cast<uint32_t>(digit <= '9' ? digit - '0' : digit - 'a' + 10)
                    << 4 * (i % 8);
  }
  return limbs;
}

// The limbs from `first` on of a big-endian integer of `size` bytes: OS2IP (RFC 8017, 4.2).
template <size_t kCount>
GPUSIGN_HD Limbs<kCount> limbs_of_bytes(const uint8_t* bytes, int size, int first = 0) {
  Limbs<kCount> limbs{};
  GPUSIGN_UNROLL_ON_DEVICE
  for (int i = 0; i < int{4 * kCount}; ++i) {
    const int at = size - 1 - 4 * first - i;
    if (at >= 0) limbs[i / 4] |= uint32_t{bytes[at]} << 8 * (i % 4);
  }
  return limbs;
}

template <size_t kCount>
GPUSIGN_HD constexpr bool is_zero(const Limbs<kCount>& a) {
  uint32_t bits = 0;
  GPUSIGN_UNROLL_ON_DEVICE
  for (size_t i = 0; i < kCount; ++i) bits |= a[i];
  return bits == 0;
}

// a += b + carry. Returns the carry out.
template <size_t kCount>
GPUSIGN_HD constexpr uint32_t add_limbs(Limbs<kCount>& a, const Limbs<kCount>& b,
                                        uint32_t carry = 0) {
  GPUSIGN_UNROLL_ON_DEVICE
  for (size_t i = 0; i < kCount; ++i) {
    const uint64_t sum = uint64_t{a[i]} + b[i] + carry;
    a[i] = static_cast<uint32_t>(sum);
    carry = static_cast<uint32_t>(sum >> 32);
  }
  return carry;
}

// a += ~b + carry, which subtracts b if the carry is 1. A carry out then means that a >= b.
template <size_t kCount>
GPUSIGN_HD constexpr uint32_t add_complement(Limbs<kCount>& a, Limbs<kCount> b,
                                             uint32_t carry = 1) {
  GPUSIGN_UNROLL_ON_DEVICE
  for (size_t i = 0; i < kCount; ++i) b[i] = ~b[i];
  return add_limbs(a, b, carry);
}

template <size_t kCount>
GPUSIGN_HD constexpr bool is_below(Limbs<kCount> a, const Limbs<kCount>& b) {
  return add_complement(a, b) == 0;
}

// sum += a·factor. Returns the limb that is carried out.
template <size_t kCount>
GPUSIGN_HD uint32_t add_product(Limbs<kCount>& sum, const Limbs<kCount>& a, uint32_t factor) {
  uint32_t carry = 0;
  GPUSIGN_UNROLL_ON_DEVICE
  for (size_t i = 0; i < kCount; ++i) {
    const uint64_t column = uint64_t{a[i]} * factor + sum[i] + carry;  // At most 2^64 - 1.
    sum[i] = static_cast<uint32_t>(column);
    carry = static_cast<uint32_t>(column >> 32);
  }
  return carry;
}

// Drops the lowest limb, and brings `top` in as the highest.
template <size_t kCount>
GPUSIGN_HD void shift_down(Limbs<kCount>& a, uint32_t top) {
  GPUSIGN_UNROLL_ON_DEVICE
  for (size_t i = 0; i + 1 < kCount; ++i) a[i] = a[i + 1];
  a[kCount - 1] = top;
}

// -1/odd modulo 2^32: the factor that clears a limb in Montgomery's reduction. An odd number is
// its own inverse modulo 8, and each of Newton's steps doubles the bits that are right.
GPUSIGN_HD constexpr uint32_t montgomery_factor(uint32_t odd) {
  uint32_t inverse = odd;
  for (int step = 0; step < 4; ++step) inverse *= 2 - odd * inverse;
  return 0 - inverse;
}

}  // namespace gpusign
