// A transform works on as many vectors as the registers hold. With AVX-512 that is the whole
// polynomial; elsewhere one pass does the three widest layers, and another the other five. Where a
// butterfly's ends would share a vector, neighbouring vectors first trade lanes.
#include "gpu/math/vector/ntt8380417.h"

#include <bit>

#include "gpu/math/vector/transpose.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::mod8380417::inline HWY_NAMESPACE {
namespace {

constexpr int kHeld = kThisSet == InstructionSet::kAvx512 ? 16 : 8;
using Held = std::array<Ints, kHeld>;
using Longs = Vec<int64_t>;

// A Factor as this instruction set needs it: NEON's multiply-high doubles, so its ratios are in
// units of 2^-31.
constexpr Factor for_this_set(Factor factor) {
  return {factor.value, kThisSet == InstructionSet::kNeon ? factor.ratio >> 1 : factor.ratio};
}

struct Factors {
  Ints value;
  Ints ratio;
  Ints odd_ratio;  // The odd lanes' ratios, in the even lanes.
};

HWY_INLINE Factors in_every_lane(const Factor& factor) {
  return {opaque(splat(factor.value)), splat(factor.ratio), splat(factor.ratio)};
}

#if HWY_TARGET == HWY_NEON

HWY_INLINE Ints load_odd(const int32_t* from) { return hn::DupOdd(load(from)); }

// Barrett's product, at most q/2 + |x|·q/2^31 in magnitude.
HWY_INLINE Ints multiply(Ints x, const Factors& factors) {
  const int32x4_t quotient = vqrdmulhq_s32(x.raw, factors.ratio.raw);
  return Ints(vmlsq_s32((x * factors.value).raw, quotient, splat(kQ).raw));
}

#else

// DupOdd(load(from)), done by the load unit alone. Compilers prefer a shuffle.
HWY_INLINE Ints load_odd(const int32_t* from) {
  Ints x;
  asm("vmovshdup %1, %0" : "=v"(x.raw) : "m"(*reinterpret_cast<const decltype(x.raw)*>(from)));
  return x;
}

HWY_INLINE Ints high_halves(Longs even, Longs odd) {
#if HWY_TARGET == HWY_AVX3
  return Ints{_mm512_mask_shuffle_epi32(odd.raw, 0x5555, even.raw, _MM_PERM_DDBB)};
#else
  return hn::OddEven(as_lanes_of<int32_t>(odd), hn::DupOdd(as_lanes_of<int32_t>(even)));
#endif
}

// Barrett's product. It lies within |x|·q/2^33 of [0, q].
HWY_INLINE Ints multiply(Ints x, const Factors& factors) {
  const Ints quotient =
      high_halves(hn::MulEven(x, factors.ratio), hn::MulEven(hn::DupOdd(x), factors.odd_ratio));
  return opaque(x * factors.value - times(quotient, kQ));
}

#endif

// A 64-bit sum of products for each lane, and its Montgomery reduction.
class WideSum {
 public:
  HWY_INLINE WideSum() : first_(hn::Zero(kFull<int64_t>)), second_(first_) {}

#if HWY_TARGET == HWY_NEON
  HWY_INLINE void add(const int32_t* a, const int32_t* b) { add(load(a), load(b)); }

  HWY_INLINE void add(Ints a, Ints b) {
    first_.raw = vmlal_s32(first_.raw, vget_low_s32(a.raw), vget_low_s32(b.raw));
    second_.raw = vmlal_high_s32(second_.raw, a.raw, b.raw);
  }

  HWY_INLINE Ints reduced() {
    add(hn::ConcatEven(kFull<int32_t>, halves(second_), halves(first_)) * splat(kInverse),
        splat(-kQ));
    return hn::ConcatOdd(kFull<int32_t>, halves(second_), halves(first_));
  }
#else
  HWY_INLINE void add(const int32_t* a, const int32_t* b) {
    first_ += hn::MulEven(load(a), load(b));
    second_ += hn::MulEven(load_odd(a), load_odd(b));
  }

  HWY_INLINE Ints reduced() {
    const auto cleared = [](Longs sum) HWY_ATTR {
      return sum - hn::MulEven(halves(hn::MulEven(halves(sum), splat(kInverse))), splat(kQ));
    };
    return high_halves(cleared(first_), cleared(second_));
  }
#endif

 private:
  static constexpr int32_t kInverse = 58728449;
  static_assert(uint32_t{kInverse} * uint32_t{kQ} == 1);

  static HWY_INLINE Ints halves(Longs x) { return as_lanes_of<int32_t>(x); }

  Longs first_;
  Longs second_;
};

// The roots of one direction, as the layers load them. A layer's *span* is the distance between the
// ends of its butterflies.
struct Roots {
  struct ByLane {
    Lanes<int32_t> value;
    Lanes<int32_t> ratio;
  };

  constexpr explicit Roots(const std::array<Factor, kDegree>& roots) {
    for (size_t i = 0; i < whole.size(); ++i) whole[i] = for_this_set(roots[i]);
    for (size_t pair = 0; pair < by_lane.size(); ++pair) {
      for (size_t level = 0; level < by_lane[pair].size(); ++level) {
        for (int lane = 0; lane < kWidth; ++lane) {
          const Factor root = for_this_set(roots[(kDegree / 2 + pair * kWidth + lane) >> level]);
          by_lane[pair][level].value[lane] = root.value;
          by_lane[pair][level].ratio[lane] = root.ratio;
        }
      }
    }
  }

  // For spans of a vector or more.
  std::array<Factor, kDegree / kWidth> whole{};
  // For each pair of vectors, and each shorter span 2^level.
  std::array<std::array<ByLane, std::countr_zero(unsigned{kWidth})>, kDegree / kWidth / 2>
      by_lane{};
};

template <bool kInverse>
constexpr Roots kRoots(kInverse ? inverse_roots_on_host : forward_roots_on_host);

template <bool kInverse>
HWY_INLINE void butterfly(Ints& low, Ints& high, const Factors& root) {
  const Ints other = kInverse ? high : multiply(high, root);
  high = kInverse ? multiply(low - other, root) : low - other;
  low += other;
}

// One layer of the vectors that start at coefficient `first`, and lie kStep apart.
template <bool kInverse, int kSpan, int kStep>
HWY_INLINE void layer(Held& x, unsigned first) {
  unrolled<kHeld / 2>([&](auto i) HWY_ATTR {
    if constexpr (kSpan >= kWidth) {
      constexpr int kApart = kSpan / kStep;
      constexpr int kLow = i / kApart * 2 * kApart + i % kApart;
      const Factor& root = kRoots<kInverse>.whole[(kDegree + first) / (2 * kSpan) + i / kApart];
      butterfly<kInverse>(x[kLow], x[kLow + kApart], in_every_lane(root));
    } else {
      const auto& roots =
          kRoots<kInverse>.by_lane[first / (2 * kWidth) + i][std::countr_zero(unsigned{kSpan})];
      const Ints ratio = load(roots.ratio.data());
      if (!kInverse) trade<kSpan>(x[2 * i], x[2 * i + 1]);
      butterfly<kInverse>(
          x[2 * i], x[2 * i + 1],
          {load(roots.value.data()), ratio, kSpan == 1 ? load_odd(roots.ratio.data()) : ratio});
      if (kInverse) trade<kSpan>(x[2 * i], x[2 * i + 1]);
    }
  });
}

// kLayers layers, of which the narrowest has kLeastSpan.
template <bool kInverse, int kLayers, int kLeastSpan, int kStep>
HWY_INLINE void merged_layers(Poly& a, unsigned first, unsigned offset) {
  Held x;
  unrolled<kHeld>([&](auto i) HWY_ATTR { x[i] = load(&a[first + offset + i * kStep]); });
  unrolled<kLayers>([&](auto i) HWY_ATTR {
    layer<kInverse, kLeastSpan << (kInverse ? i : kLayers - 1 - i), kStep>(x, first);
  });
  unrolled<kHeld>([&](auto i) HWY_ATTR { store(x[i], &a[first + offset + i * kStep]); });
}

template <bool kInverse>
HWY_INLINE void outer_pass(Poly& a) {
  GPUSIGN_UNROLL(1)
  for (unsigned offset = 0; offset < 32; offset += kWidth) {
    merged_layers<kInverse, 3, 32, 32>(a, 0, offset);
  }
}

template <bool kInverse>
HWY_INLINE void all_layers(Poly& a) {
  if constexpr (kHeld * kWidth == kDegree) {
    merged_layers<kInverse, 8, 1, kWidth>(a, 0, 0);
  } else {
    if (!kInverse) outer_pass<kInverse>(a);
    GPUSIGN_UNROLL(1)
    for (unsigned first = 0; first < kDegree; first += kHeld * kWidth) {
      merged_layers<kInverse, 5, 1, kWidth>(a, first, 0);
    }
    if (kInverse) outer_pass<kInverse>(a);
  }
}

// The inverse NTT (FIPS 204, Algorithm 42), times 256. Values at worst double in each layer, from
// below 0.76q.
HWY_NOINLINE HWY_FLATTEN void unscaled_inverse_ntt(Poly& a) { all_layers<true>(a); }

// x times 2^32/256, which Montgomery reduction and the inverse transform take out again.
HWY_INLINE Ints scaled(Ints x) {
  constexpr Factor kScale = for_this_set(make_factor((1 << 24) % kQ));
  return multiply(x, in_every_lane(kScale));
}

}  // namespace

// Each layer adds at most 1.02q.
HWY_NOINLINE HWY_FLATTEN void ntt(Poly& a) { all_layers<false>(a); }

void prepare(Poly& a) {
  ntt(a);
  for (int i = 0; i < kDegree; i += kWidth) store(scaled(load(&a[i])), &a[i]);
}

void prepare_values(const int32_t* values, Poly& prepared) {
  for (int i = 0; i < kDegree; i += 2 * kWidth) {
    Ints even = load(values + i);
    Ints odd = load(values + i + kWidth);
    unzip(even, odd);
    store(scaled(even), &prepared[i]);
    store(scaled(odd), &prepared[i + kWidth]);
  }
}

// Eight products of 1.02q and 10q reduce to below 0.66q.
template <int kCount>
HWY_FLATTEN void sum_products(const Poly* prepared, const Poly* transformed, Poly& sum) {
  GPUSIGN_UNROLL(1)
  for (int i = 0; i < kDegree; i += kWidth) {
    WideSum wide;
    unrolled<kCount>([&](auto k) HWY_ATTR { wide.add(&prepared[k][i], &transformed[k][i]); });
    store(wide.reduced(), &sum[i]);
  }
  unscaled_inverse_ntt(sum);
}

template void sum_products<1>(const Poly*, const Poly*, Poly&);
template void sum_products<4>(const Poly*, const Poly*, Poly&);
template void sum_products<5>(const Poly*, const Poly*, Poly&);
template void sum_products<6>(const Poly*, const Poly*, Poly&);
template void sum_products<7>(const Poly*, const Poly*, Poly&);
template void sum_products<8>(const Poly*, const Poly*, Poly&);

}  // namespace gpusign::mod8380417::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
