// gpu/math/box_muller.h for a pair of normals in each lane. Every operation on reals is the scalar
// code's, in its order.
#pragma once

#include "gpu/math/box_muller.h"
#include "gpu/math/vector/fft.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::box_muller::inline HWY_NAMESPACE {

using Bits = Vec<uint64_t>;
using Longs = Vec<int64_t>;

template <size_t kTerms>
HWY_INLINE Reals evaluate(const std::array<double, kTerms>& series, Reals x) {
  Reals sum = splat(series[0]);
  for (size_t i = 1; i < kTerms; ++i) sum = sum * x + splat(series[i]);
  return sum;
}

HWY_INLINE Reals to_reals(Longs x) { return hn::ConvertTo(kFull<double>, x); }

HWY_INLINE Longs trailing_zeros(Bits x) {
  return as_lanes_of<int64_t>(hn::PopulationCount(hn::AndNot(x, x - splat<uint64_t>(1))));
}

HWY_INLINE Reals exponential(Bits low, Bits high, Bits mantissa) {
  const Longs low_zeros = trailing_zeros(low);
  const Longs k =
      low_zeros + hn::IfThenElseZero(low_zeros == splat<int64_t>(64), trailing_zeros(high));

  Longs fraction = splat(kOne / 2) + as_lanes_of<int64_t>(hn::ShiftRight<11>(mantissa));
  const Longs small = hn::BroadcastSignBit(fraction - splat(kRootOfHalf));
  fraction += fraction & small;
  const Reals s = to_reals(fraction - splat(kOne)) / to_reals(fraction + splat(kOne));
  return to_reals(k - small) * splat(std::numbers::ln2) - splat(2.0) * s * evaluate(kAtanh, s * s);
}

HWY_INLINE Complexes unit_point(Bits random) {
  const Longs odd = hn::ShiftRight<10>(as_lanes_of<int64_t>(random)) | splat<int64_t>(1);
  const Reals angle = to_reals(odd) * splat(kAngleStep);
  const Bits cos = as_lanes_of<uint64_t>(evaluate(kCos, angle * angle));
  const Bits sin = as_lanes_of<uint64_t>(angle * evaluate(kSin, angle * angle));
  const Bits swaps = splat<uint64_t>(0) - (random & splat<uint64_t>(1));
  const Bits change = ((cos ^ sin) & swaps) ^ hn::ShiftLeft<63>(hn::ShiftRight<1>(random));
  return {as_lanes_of<double>(cos ^ change), as_lanes_of<double>(sin ^ change)};
}

HWY_INLINE Complexes normal_pairs(const Bits* random, double mean_square) {
  return unit_point(random[3]) *
         hn::Sqrt(splat(mean_square) * exponential(random[0], random[1], random[2]));
}

}  // namespace gpusign::box_muller::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
