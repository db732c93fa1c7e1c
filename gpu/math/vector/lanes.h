// What every vector source starts from. Such a source is compiled once for each instruction set,
// so its code stands between HWY_BEFORE_NAMESPACE() and HWY_AFTER_NAMESPACE(), which enable the
// set, and in an inline namespace of the set's own. Its lambdas need HWY_ATTR. What it exports is
// a template over InstructionSet, instantiated for kThisSet; for_each_vector_set collects those.
#pragma once

#include <hwy/highway.h>

#include <utility>

#include "gpu/base/instruction_set.h"
#include "gpu/math/made_public.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::inline HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_AVX2
inline constexpr InstructionSet kThisSet = InstructionSet::kAvx2;
#elif HWY_TARGET == HWY_AVX3
inline constexpr InstructionSet kThisSet = InstructionSet::kAvx512;
#elif HWY_TARGET == HWY_NEON
inline constexpr InstructionSet kThisSet = InstructionSet::kNeon;
#endif

template <class T>
inline constexpr hn::ScalableTag<T> kFull;

template <class T>
inline constexpr int kLanesOf = HWY_LANES(T);

template <class T>
using Vec = hn::Vec<hn::ScalableTag<T>>;

// One vector in memory, where single lanes can be reached.
template <class T>
struct alignas(sizeof(Vec<T>)) Lanes : std::array<T, kLanesOf<T>> {};

template <class T>
HWY_INLINE Vec<T> splat(T value) {
  return hn::Set(kFull<T>, value);
}

// Unaligned load and store of a whole vector.
template <class T>
HWY_INLINE Vec<T> load(const T* from) {
  return hn::LoadU(kFull<T>, from);
}

template <class T>
HWY_INLINE void store(Vec<T> vector, T* to) {
  hn::StoreU(vector, kFull<T>, to);
}

template <class T, class V>
HWY_INLINE Vec<T> as_lanes_of(V vector) {
  return hn::BitCast(kFull<T>, vector);
}

// made_public for a vector. That function is not compiled for this set, and so cannot take one.
template <class V>
HWY_INLINE V made_public_lanes(V vector, const char* reason) {
  if (HWY_LIKELY(on_made_public == nullptr)) return vector;
  V copy = vector;
  on_made_public(&copy, sizeof copy, reason);
  return copy;
}

template <class Body, int... kIndex>
HWY_INLINE void for_each_constant(const Body& body,
                                  std::integer_sequence<int, kIndex...> /*list*/) {
  (body(std::integral_constant<int, kIndex>{}), ...);
}

// Calls body(i) for each i below kCount, where i is a constant.
template <int kCount, class Body>
HWY_INLINE void unrolled(const Body& body) {
  for_each_constant(body, std::make_integer_sequence<int, kCount>{});
}

// Rotates each unsigned 32- or 64-bit lane left. Whole bytes move in one shuffle.
template <int kCount, class V>
HWY_INLINE V rotate_lanes_left(V x) {
  constexpr int kBytes = sizeof(hn::TFromV<V>);
  if constexpr (kCount == 0) {
    return x;
  } else if constexpr (kThisSet == InstructionSet::kAvx512) {
    return hn::RotateRight<8 * kBytes - kCount>(x);
  } else if constexpr (kCount % 8 == 0) {
    alignas(16) static constexpr auto kSources = [] {
      std::array<uint8_t, 16> sources{};
      for (int i = 0; i < 16; ++i) {
        sources[i] = static_cast<uint8_t>(i / kBytes * kBytes + (i + 16 - kCount / 8) % kBytes);
      }
      return sources;
    }();
    const auto sources = hn::LoadDup128(kFull<uint8_t>, kSources.data());
    return hn::BitCast(hn::DFromV<V>(), hn::TableLookupBytes(as_lanes_of<uint8_t>(x), sources));
  } else {
    V rotated = hn::ShiftRight<8 * kBytes - kCount>(x);
#if HWY_TARGET == HWY_NEON
    if constexpr (kBytes == 4) rotated.raw = vsliq_n_u32(rotated.raw, x.raw, kCount);
    if constexpr (kBytes == 8) rotated.raw = vsliq_n_u64(rotated.raw, x.raw, kCount);
    return rotated;
#else
    return rotated | hn::ShiftLeft<kCount>(x);
#endif
  }
}

// Interleaves a and b to a0 b0 a1 b1 …, over the whole width: the first half in a, the second in b.
template <class V>
HWY_INLINE void zip(V& a, V& b) {
  const hn::DFromV<V> d;
  const V low = hn::InterleaveLower(d, a, b);  // These two keep within 128-bit blocks.
  const V high = hn::InterleaveUpper(d, a, b);
#if HWY_TARGET == HWY_AVX3
  const __m512i low_bits = as_lanes_of<uint64_t>(low).raw;
  const __m512i high_bits = as_lanes_of<uint64_t>(high).raw;
  const __m512i first = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
  const __m512i second = _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15);
  a = hn::BitCast(d, Vec<uint64_t>{_mm512_permutex2var_epi64(low_bits, first, high_bits)});
  b = hn::BitCast(d, Vec<uint64_t>{_mm512_permutex2var_epi64(low_bits, second, high_bits)});
#elif HWY_TARGET == HWY_AVX2
  a = hn::ConcatLowerLower(d, high, low);
  b = hn::ConcatUpperUpper(d, high, low);
#else
  a = low;
  b = high;
#endif
}

// Undoes zip.
template <class V>
HWY_INLINE void unzip(V& a, V& b) {
  const hn::DFromV<V> d;
  const V even = hn::ConcatEven(d, b, a);
  b = hn::ConcatOdd(d, b, a);
  a = even;
}

}  // namespace gpusign::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
