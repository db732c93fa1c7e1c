// Transposition, from two vectors up to a square of them.
#pragma once

#include "gpu/math/vector/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::inline HWY_NAMESPACE {

// A 2×2 transposition in runs of kRun lanes: from a and b to a0 b0 a2 b2 … and a1 b1 a3 b3 …. It
// undoes itself.
template <int kRun, class V>
HWY_INLINE void trade(V& a, V& b) {
  constexpr size_t kBytes = kRun * sizeof(hn::TFromV<V>);
  const hn::DFromV<V> d;
  const V first = a;
  if constexpr (kBytes == 4) {
#if HWY_TARGET == HWY_NEON
    const auto both = vtrnq_u32(as_lanes_of<uint32_t>(a).raw, as_lanes_of<uint32_t>(b).raw);
    a = hn::BitCast(d, Vec<uint32_t>(both.val[0]));
    b = hn::BitCast(d, Vec<uint32_t>(both.val[1]));
#elif HWY_TARGET == HWY_AVX3
    a.raw = _mm512_mask_shuffle_epi32(first.raw, 0xaaaa, b.raw, _MM_PERM_CCAA);
    b.raw = _mm512_mask_shuffle_epi32(b.raw, 0x5555, first.raw, _MM_PERM_DDBB);
#else
    a = hn::OddEven(hn::DupEven(b), first);
    b = hn::OddEven(b, hn::DupOdd(first));
#endif
  } else if constexpr (kBytes == 8) {
    const auto wide_a = as_lanes_of<uint64_t>(a);
    const auto wide_b = as_lanes_of<uint64_t>(b);
    a = hn::BitCast(d, hn::InterleaveLower(kFull<uint64_t>, wide_a, wide_b));
    b = hn::BitCast(d, hn::InterleaveUpper(kFull<uint64_t>, wide_a, wide_b));
  } else if constexpr (2 * kBytes == sizeof(V)) {
    a = hn::ConcatLowerLower(d, b, first);
    b = hn::ConcatUpperUpper(d, b, first);
  } else {
#if HWY_TARGET == HWY_AVX3
    a.raw = _mm512_permutex2var_epi64(a.raw, _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), b.raw);
    b.raw =
        _mm512_permutex2var_epi64(first.raw, _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15), b.raw);
#endif
  }
}

// Transposes a square matrix, which has as many rows as lanes.
template <int kRun = 1, class V, size_t kRows>
HWY_INLINE void transpose(std::array<V, kRows>& rows) {
  if constexpr (kRun < kRows) {
    unrolled<kRows>([&](auto i) HWY_ATTR {
      if constexpr ((i & kRun) == 0) trade<kRun>(rows[i], rows[i + kRun]);
    });
    transpose<2 * kRun>(rows);
  }
}

}  // namespace gpusign::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
