// Arithmetic in Z_q[x]/(x^256 + 1) for q = 8380417, with a coefficient to a lane and no branches.
// The bounds are those of gpu/math/ntt8380417.h.
#pragma once

#include "gpu/math/ntt8380417.h"
#include "gpu/math/vector/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::mod8380417::inline HWY_NAMESPACE {

using Ints = Vec<int32_t>;
inline constexpr int kWidth = kLanesOf<int32_t>;

// A polynomial. Coefficients lie in order. NTT values lie in *lane order*: of each 2·kWidth, the
// even ones and then the odd ones.
struct alignas(64) Poly : std::array<int32_t, kDegree> {};

// Hides a value from the optimiser, which would turn a product with a constant into a longer run of
// shifts and sums, and work out a shared difference twice.
HWY_INLINE Ints opaque(Ints x) {
#if HWY_TARGET == HWY_NEON
  asm("" : "+w"(x.raw));
#else
  asm("" : "+v"(x.raw));
#endif
  return x;
}

HWY_INLINE Ints times(Ints x, int32_t constant) { return x * opaque(splat(constant)); }

// Reduces |x| < 2^31 - 2^22 to below 0.76q in magnitude. A residue below 0.24q comes out exactly.
HWY_INLINE Ints reduce(Ints x) { return x - times(hn::ShiftRight<23>(x + splat(1 << 22)), kQ); }

// x mod q in [0, q), for the same x. Read as unsigned, a negative value is the larger.
HWY_INLINE Ints canonical(Ints x) {
  const auto reduced = as_lanes_of<uint32_t>(reduce(x));
  return as_lanes_of<int32_t>(hn::Min(reduced, reduced + splat<uint32_t>(kQ)));
}

// NTT (FIPS 204, Algorithm 41), from |a| <= q to below 10q.
void ntt(Poly& a);

// The NTT, with the factor that sum_products takes out again. From |a| <= q to below 1.02q.
void prepare(Poly& a);

// What prepare gives, from 256 NTT values in the standard's order.
void prepare_values(const int32_t* values, Poly& prepared);

// The coefficients of a sum of kCount products, each of a prepared polynomial and a transformed
// one. They are below 195q. kCount is 1, or from 4 to 8.
template <int kCount>
void sum_products(const Poly* prepared, const Poly* transformed, Poly& sum);

}  // namespace gpusign::mod8380417::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
