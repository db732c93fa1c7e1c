// The transforms of gpu/math/ntt12289.h in signed 16-bit lanes, which hold only 2.66q. The bound on
// each layer is worked out at compile time, and a value is reduced only if it could overflow.
#pragma once

#include <algorithm>
#include <bit>

#include "gpu/math/ntt12289.h"
#include "gpu/math/vector/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::mod12289::inline HWY_NAMESPACE {

using Residues = Vec<int16_t>;
inline constexpr int kResidues = kLanesOf<int16_t>;

// The bound on what reduce() gives. 21844 is 2^28/q + 0.45, so with the floor of the first product,
// the quotient is x/q ± (1/2 + 4/q).
inline constexpr int kReduced = kQ / 2 + 5;
HWY_INLINE Residues reduce(Residues x) {
  const Residues quotient =
      hn::MulFixedPoint15(hn::MulHigh(x, splat<int16_t>(21844)), splat<int16_t>(8));
  return x - quotient * splat<int16_t>(kQ);
}

// x mod q, centred in [-6144, 6144].
HWY_INLINE Residues centre(Residues x) {
  const Residues q = splat<int16_t>(kQ);
  x = reduce(x);
  x = x - hn::IfThenElseZero(x > splat<int16_t>(kQ / 2), q);
  return x + hn::IfThenElseZero(x < splat<int16_t>(-kQ / 2), q);
}

// A centred multiplier w, with w·2^15/q to within 1/2.
struct Factor {
  Residues value;
  Residues quotient;
};

constexpr int16_t quotient_of(int32_t w) {
  return static_cast<int16_t>((w * 65536 + (w < 0 ? -kQ : kQ)) / (2 * kQ));
}

// Barrett's product, and its bound for |x| <= `bound`. The rounded high half is x·w/q ± (1/2 +
// |x|/2^16), and the low halves wrap.
constexpr int product_bound(int bound) { return kQ / 2 + bound * kQ / 65536 + 2; }
HWY_INLINE Residues multiply(Residues x, const Factor& w) {
  return x * w.value - hn::MulFixedPoint15(x, w.quotient) * splat<int16_t>(kQ);
}

// The bound on the inverse transform's inputs and outputs: sums and differences of two of them fit.
inline constexpr int kHalfRange = INT16_MAX / 2;

// x·w modulo q, for any x and a centred w. 2^15/q is 2 + 21838.1/2^15, so this quotient is within
// 0.52.
HWY_INLINE Residues multiply(Residues x, Residues w) {
  static_assert(product_bound(INT16_MAX * 104 / 100) <= kHalfRange);
  return multiply(x, Factor{w, w + w + hn::MulFixedPoint15(w, splat<int16_t>(21838))});
}

// Replaces each value by its centred inverse, or by 0 if it has none: x^(q - 2), whose exponent is
// 10111111111111 in binary. A step covers all values, since each is one long dependency chain.
template <size_t kCount>
void invert_each(std::array<int16_t, kCount>& values) {
  alignas(64) std::array<int16_t, kCount> powers;
  for (size_t i = 0; i < kCount; i += kResidues) {
    const Residues x = centre(load(&values[i]));
    store(x, &values[i]);
    store(centre(multiply(x, x)), &powers[i]);
  }
  for (int bit = 0; bit < 12; ++bit) {
    for (size_t i = 0; i < kCount; i += kResidues) {
      const Residues power = load(&powers[i]);
      store(centre(multiply(multiply(power, power), load(&values[i]))), &powers[i]);
    }
  }
  values = powers;
}

// The NTT and its inverse. The *outer* layers pair whole vectors, and run up to three at a time in
// registers. The *inner* layers stay within two vectors, and a zip after each puts the next
// partners in the same lane. The last zip restores the scalar code's order.
template <int kLogDegree>
class Transform {
 public:
  // The NTT of coefficients that are at most kBound in magnitude.
  template <int kBound>
  static void forward(const int16_t* from, int16_t* to) {
    outer_layers<kBound, 0, kFirstPass>(from, to);
    if constexpr (kOuter > kFirstPass) {
      outer_layers<kBound, kFirstPass, kOuter - kFirstPass>(to, to);
    }
    inner_layers<kBound>(to);
  }

  // The inverse NTT without its factor 1/n: it gives n times the coefficients.
  static void unscaled_inverse(int16_t* values) {
    inner_layers<kInverse>(values);
    if constexpr (kOuter > kFirstPass) {
      outer_layers<kInverse, kFirstPass, kOuter - kFirstPass>(values, values);
    }
    outer_layers<kInverse, 0, kFirstPass>(values, values);
  }

 private:
  static constexpr int kDegree = 1 << kLogDegree;
  static constexpr int kInner = std::bit_width(unsigned{kResidues});
  static constexpr int kOuter = kLogDegree - kInner;
  static constexpr int kFirstPass = kOuter <= 3 ? kOuter : (kOuter + 1) / 2;
  static constexpr int kPairs = 1 << kOuter;
  static constexpr int kInverse = 0;  // in the place of a forward transform's bound

  // Whether a forward layer must reduce its lower input first.
  static constexpr bool forward_overflows(int bound, int layer) {
    const bool overflows = bound + product_bound(bound) > INT16_MAX;
    if (layer == 0) return overflows;
    return forward_overflows((overflows ? kReduced : bound) + product_bound(bound), layer - 1);
  }

  // Whether an inverse layer must reduce its sum. Bit s of `history` is set if step s of this pass
  // gave the inputs as products.
  static constexpr bool inverse_overflows(int step, int history) {
    int bound = kHalfRange;
    for (int s = 0; s < step; ++s) {
      const int sum = 2 * bound;
      const int kept_sum = sum > kHalfRange ? kReduced : sum;
      bound = (history >> s & 1) != 0 ? product_bound(sum) : kept_sum;
    }
    return 2 * bound > kHalfRange;
  }

  template <int kBound, bool kReduce>
  static HWY_INLINE void butterfly(Residues& low, Residues& high, const Factor& root) {
    if constexpr (kBound == kInverse) {
      const Residues sum = low + high;
      high = multiply(low - high, root);
      low = kReduce ? reduce(sum) : sum;
    } else {
      const Residues twisted = multiply(high, root);
      if constexpr (kReduce) low = reduce(low);
      high = low - twisted;
      low = low + twisted;
    }
  }

  struct Root {
    Lanes<int16_t> value;
    Lanes<int16_t> quotient;
  };
  struct Roots {
    std::array<Root, kPairs> outer;  // as the scalar table, in every lane
    std::array<std::array<Root, kInner>, kPairs> inner;
  };

  // Spreads the scalar twiddle factors over lanes. After k zips, a lane's low k bits say which
  // block it is in.
  static constexpr Roots make_roots(const std::array<int16_t, 1024>& table) {
    const auto spread = [&](int first, int blocks) {
      Root root{};
      for (int lane = 0; lane < kResidues; ++lane) {
        root.value[lane] = table[first + lane % blocks];
        root.quotient[lane] = quotient_of(root.value[lane]);
      }
      return root;
    };
    Roots roots{};
    for (int pair = 0; pair < kPairs; ++pair) {
      roots.outer[pair] = spread(pair, 1);
      for (int k = 0; k < kInner; ++k) roots.inner[pair][k] = spread((kPairs + pair) << k, 1 << k);
    }
    return roots;
  }
  template <bool kBackwards>
  static constexpr Roots kRoots = make_roots(kBackwards ? inverse_roots_on_host
                                                        : forward_roots_on_host);

  static HWY_INLINE Factor factor_of(const Root& root) {
    return {load(root.value.data()), load(root.quotient.data())};
  }

  template <int kBound, int kFirst, int kLayers>
  static HWY_FLATTEN void outer_layers(const int16_t* from, int16_t* to) {
    constexpr bool kBackwards = kBound == kInverse;
    constexpr int kRadix = 1 << kLayers;
    constexpr int kStride = kDegree >> (kFirst + kLayers);
    for (int group = 0; group < kDegree / kRadix; group += kResidues) {
      const int block = group / kStride;
      const int base = block * kStride * kRadix + group % kStride;
      std::array<Residues, kRadix> v;
      unrolled<kRadix>([&](auto i) HWY_ATTR { v[i] = load(from + base + i * kStride); });
      unrolled<kLayers * kRadix>([&](auto turn) HWY_ATTR {
        constexpr int kStep = turn / kRadix;
        constexpr int kLow = turn % kRadix;
        constexpr int kLayer = kBackwards ? kLayers - 1 - kStep : kStep;
        constexpr int kHalf = kRadix >> (kLayer + 1);
        constexpr bool kReduce = kBackwards ? inverse_overflows(kStep, kLow)
                                            : forward_overflows(kBound, kFirst + kLayer);
        if constexpr ((kLow & kHalf) == 0) {
          const int root = (((1 << kFirst) + block) << kLayer) + kLow / (2 * kHalf);
          butterfly<kBound, kReduce>(v[kLow], v[kLow + kHalf],
                                     factor_of(kRoots<kBackwards>.outer[root]));
        }
      });
      unrolled<kRadix>([&](auto i) HWY_ATTR { store(v[i], to + base + i * kStride); });
    }
  }

  // The inner layers, for four pairs of vectors at once, since each is one long dependency chain.
  template <int kBound>
  static HWY_FLATTEN void inner_layers(int16_t* values) {
    constexpr bool kBackwards = kBound == kInverse;
    for (int first = 0; first < kPairs; first += 4) {
      int16_t* group = values + 2 * first * kResidues;
      std::array<Residues, 8> v;
      unrolled<8>([&](auto i) HWY_ATTR { v[i] = load(group + i * kResidues); });
      unrolled<kInner * 4>([&](auto turn) HWY_ATTR {
        constexpr int kLayer = kBackwards ? kInner - 1 - turn / 4 : turn / 4;
        constexpr int kPair = turn % 4;
        // Zipping mixes sums with products, so an inverse layer knows no history.
        constexpr bool kReduce = kBackwards || forward_overflows(kBound, kOuter + kLayer);
        Residues& low = v[2 * kPair];
        Residues& high = v[2 * kPair + 1];
        if constexpr (kBackwards) unzip(low, high);
        butterfly<kBound, kReduce>(low, high,
                                   factor_of(kRoots<kBackwards>.inner[first + kPair][kLayer]));
        if constexpr (!kBackwards) zip(low, high);
      });
      unrolled<8>([&](auto i) HWY_ATTR { store(v[i], group + i * kResidues); });
    }
  }
};

}  // namespace gpusign::mod12289::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
