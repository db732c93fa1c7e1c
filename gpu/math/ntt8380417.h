// Arithmetic in Z_q[x]/(x^256 + 1) for q = 8380417, in signed integers with no branches.
// A team holds a polynomial in its lanes' registers. It is one thread or a whole warp.
#pragma once

#include "gpu/math/team.h"

namespace gpusign::mod8380417 {

inline constexpr int32_t kQ = 8380417;
inline constexpr int kDegree = 256;

// Reduces |x| < 2^31 - 2^22 to below 0.76q in magnitude. A residue below 0.24q comes out exactly.
GPUSIGN_HD int32_t reduce(int32_t x) { return x - ((x + (1 << 22)) >> 23) * kQ; }

// x mod q in [0, q), for the same x.
GPUSIGN_HD int32_t canonical(int32_t x) {
  x = reduce(x);
  return x + (x >> 31 & kQ);
}

// MontgomeryReduce (FIPS 204, Algorithm 49): x/2^32 modulo q, at most |x|/2^32 + q/2 + 1 in
// magnitude.
GPUSIGN_HD int32_t montgomery_reduce(int64_t x) {
  constexpr uint32_t kInverse = 58728449;
  static_assert(kInverse * uint32_t{kQ} == 1);
  const auto multiple = static_cast<int32_t>(static_cast<uint32_t>(x) * kInverse);
  return static_cast<int32_t>(x >> 32) - multiply_high(multiple, kQ);
}

// A constant, centred, with its ratio to q in units of 2^-32.
struct alignas(8) Factor {
  int32_t value;
  int32_t ratio;
};

constexpr Factor make_factor(int64_t residue) {
  const int64_t value = residue > kQ / 2 ? residue - kQ : residue;
  const int64_t ratio = (value * (int64_t{1} << 32) + (value < 0 ? -kQ : kQ) / 2) / kQ;
  return {static_cast<int32_t>(value), static_cast<int32_t>(ratio)};
}

// Barrett's product. It lies within |x|·q/2^33 of [0, q].
GPUSIGN_HD int32_t multiply(int32_t x, Factor factor) {
  const auto quotient = static_cast<uint32_t>(multiply_high(x, factor.ratio));
  return static_cast<int32_t>(static_cast<uint32_t>(x) * factor.value - quotient * kQ);
}

// A table of twiddle factors. Entry i is generator^reverse_bits(i, 8), so FIPS 204's ζ = 1753 gives
// its array zetas.
constexpr std::array<Factor, kDegree> make_roots(int64_t generator) {
  std::array<Factor, kDegree> roots{};
  int64_t power = 1;
  for (int i = 0; i < kDegree; ++i) {
    roots[reverse_bits(i, 8)] = make_factor(power);
    power = power * generator % kQ;
  }
  return roots;
}
GPUSIGN_TABLE(forward_roots, make_roots(1753))
GPUSIGN_TABLE(inverse_roots, make_roots(731434))
static_assert(int64_t{1753} * 731434 % kQ == 1);

// A RegisterPoly is one lane's share of a polynomial that a team has in registers. Its element e is
// coefficient lane + e·kSize, or else NTT value lane·kLaneElements + e.
template <class Team>
inline constexpr int kLaneElements = kDegree / Team::kSize;
template <class Team, class T = int32_t>
using RegisterPoly = std::array<T, kLaneElements<Team>>;

template <class Team, class Body>
GPUSIGN_HD void for_each_element(const Team& /*team*/, const Body& body) {
  static_assert(Team::kSize == 1 || Team::kSize == 32);
  GPUSIGN_UNROLL_ON_DEVICE
  for (int e = 0; e < kLaneElements<Team>; ++e) body(e);
}

struct alignas(16) Quad {
  std::array<int32_t, 4> values;
};

// A team's RegisterPoly, stored in memory. Even and odd quads lie apart, so a warp's accesses are
// contiguous.
class StoredPoly {
 public:
  GPUSIGN_HD int32_t& operator[](int i) { return quads_[place_of(i >> 2)].values[i & 3]; }

  template <class Team>
  GPUSIGN_HD void store(const Team& team, const RegisterPoly<Team>& a) {
    GPUSIGN_UNROLL_ON_DEVICE
    for (int e = 0; e < kLaneElements<Team>; e += 4) {
      quads_[place_of(team.lane() * (kLaneElements<Team> / 4) + e / 4)] = {
          {a[e], a[e + 1], a[e + 2], a[e + 3]}};
    }
  }

  template <class Team>
  [[nodiscard]] GPUSIGN_HD RegisterPoly<Team> load(const Team& team) const {
    RegisterPoly<Team> a;
    GPUSIGN_UNROLL_ON_DEVICE
    for (int e = 0; e < kLaneElements<Team>; e += 4) {
      const Quad four = quads_[place_of(team.lane() * (kLaneElements<Team> / 4) + e / 4)];
      GPUSIGN_UNROLL_ON_DEVICE
      for (int i = 0; i < 4; ++i) a[e + i] = four.values[i];
    }
    return a;
  }

 private:
  GPUSIGN_HD static int place_of(int quad) { return (quad & 1) * 32 + (quad >> 1); }
  std::array<Quad, kDegree / 4> quads_;
};

// NTT values stored in three bytes each, for where memory is the limit; |value| < 2^23.
class alignas(16) NarrowPoly {
 public:
  // Sets value i. `narrow` points to a NarrowPoly, or to a draft of its bytes that is 2-aligned.
  GPUSIGN_HD static void set(void* narrow, int i, int32_t value) {
    auto* bytes = static_cast<uint8_t*>(narrow);
    store_aligned(bytes + 2 * i, static_cast<uint16_t>(value));
    bytes[2 * kDegree + i] = static_cast<uint8_t>(value >> 16);
  }

  template <class Team>
  [[nodiscard]] GPUSIGN_HD RegisterPoly<Team> load(const Team& team) const {
    RegisterPoly<Team> a;
    const int first = team.lane() * kLaneElements<Team>;
#ifdef __CUDA_ARCH__
    const uint4 low = load_aligned<uint4>(&low_[first]);
    const uint2 high = load_aligned<uint2>(&high_[first]);
    const std::array<uint32_t, 4> lows = {low.x, low.y, low.z, low.w};
    for_each_element(team, [&](int e) {
      // One permutation picks the three bytes, and fills the fourth with their sign.
      const int choice = (e % 2 == 0 ? 0x10 : 0x32) | (4 + e % 4) << 8 | (12 + e % 4) << 12;
      asm("prmt.b32 %0, %1, %2, %3;"
          : "=r"(a[e])
          : "r"(lows[e / 2]), "r"(e < 4 ? high.x : high.y), "r"(choice));
    });
#else
    for_each_element(team, [&](int e) { a[e] = high_[first + e] * 65536 + low_[first + e]; });
#endif
    return a;
  }

 private:
  std::array<uint16_t, kDegree> low_;
  std::array<int8_t, kDegree> high_;
};

// Shared memory through which a warp redistributes a polynomial among its lanes. With a gap of one
// quad after every 32 values, none of the three strides has a bank conflict.
class Exchange {
 public:
  // Redistributes `a`: a lane's eight elements lie kFrom apart before, and kTo apart after.
  template <int kFrom, int kTo, class Team>
  GPUSIGN_HD void restride(const Team& team, RegisterPoly<Team>& a) {
    if constexpr (Team::kSize > 1) {
      GPUSIGN_UNROLL_ON_DEVICE
      for (int e = 0; e < 8; ++e) at<kFrom>(team.lane(), e) = a[e];
      team.sync();
      GPUSIGN_UNROLL_ON_DEVICE
      for (int e = 0; e < 8; ++e) a[e] = at<kTo>(team.lane(), e);
      team.sync();
    }
  }

 private:
  template <int kStride>
  GPUSIGN_HD int32_t& at(unsigned lane, int e) {
    if constexpr (kStride == 32) return quads_[lane / 4 + 9 * e].values[lane % 4];
    if constexpr (kStride == 4) return quads_[lane / 4 * 9 + e].values[lane % 4];
    return quads_[2 * lane + lane / 4 + e / 4].values[e % 4];
  }
  std::array<Quad, 72> quads_;
};

// Layers kFirst and up of the transform of `a`, which is node `node` of the butterfly tree.
template <bool kInverse, int kFirst, size_t kCount>
GPUSIGN_HD void run_layers(std::array<int32_t, kCount>& a, int node) {
  constexpr int kLayers = kCount == 8 ? 3 : 8;
  static_assert(kCount == 1U << kLayers);
  GPUSIGN_UNROLL(8)
  for (int step = kFirst; step < kLayers; ++step) {
    const int layer = kInverse ? kFirst + kLayers - 1 - step : step;
    const int half = static_cast<int>(kCount) >> (layer + 1);
    GPUSIGN_UNROLL_ON_DEVICE
    for (int block = 0; block < 1 << layer; ++block) {
      const Factor root = (kInverse ? inverse_roots() : forward_roots())[(node << layer) + block];
      GPUSIGN_UNROLL_ON_DEVICE
      for (int i = 0; i < half; ++i) {
        int32_t& low = a[2 * half * block + i];
        int32_t& high = a[2 * half * block + i + half];
        const int32_t other = kInverse ? high : multiply(high, root);
        high = kInverse ? multiply(low - other, root) : low - other;
        low += other;
      }
    }
  }
}

// NTT (FIPS 204, Algorithm 41). Each layer adds at most 1.02q, so from |a| <= q it ends below 10q.
template <class Team>
GPUSIGN_HD void ntt(const Team& team, RegisterPoly<Team>& a, Exchange& exchange) {
  run_layers<false, 0>(a, 1);
  if constexpr (Team::kSize > 1) {
    exchange.restride<32, 4>(team, a);
    run_layers<false, 0>(a, 8 + team.lane() / 4);
    exchange.restride<4, 1>(team, a);
    run_layers<false, 1>(a, 32 + team.lane());
  }
}

// The inverse NTT (Algorithm 42), times 256. Values at worst double in each layer, so from below
// 0.76q they end below 195q, which reduce() takes.
template <class Team>
GPUSIGN_HD void unscaled_inverse_ntt(const Team& team, RegisterPoly<Team>& a, Exchange& exchange) {
  if constexpr (Team::kSize > 1) {
    run_layers<true, 1>(a, 32 + team.lane());
    exchange.restride<1, 4>(team, a);
    run_layers<true, 0>(a, 8 + team.lane() / 4);
    exchange.restride<4, 32>(team, a);
  }
  run_layers<true, 0>(a, 1);
}

// Gives an NTT value the factor 2^32/256, which Montgomery reduction and the inverse transform
// take out again. From below 10q to below 1.02q.
GPUSIGN_HD int32_t prepare(int32_t value) {
  constexpr Factor kScale = make_factor((1 << 24) % kQ);
  return multiply(value, kScale);
}

// A sum of up to eight products, each of a prepared polynomial and a transformed one.
template <class Team>
class Products {
 public:
  GPUSIGN_HD explicit Products(const Team& team) : team_(team) {}

  template <class InMemory>
  GPUSIGN_HD Products& add(const InMemory& prepared, const RegisterPoly<Team>& values) {
    const RegisterPoly<Team> factors = prepared.load(team_);
    for_each_element(team_, [&](int e) { sums_[e] += int64_t{factors[e]} * values[e]; });
    return *this;
  }

  // The sum's NTT values, below 0.66q.
  [[nodiscard]] GPUSIGN_HD RegisterPoly<Team> values() const {
    RegisterPoly<Team> a;
    for_each_element(team_, [&](int e) { a[e] = montgomery_reduce(sums_[e]); });
    return a;
  }

  GPUSIGN_HD RegisterPoly<Team> coefficients(Exchange& exchange) const {
    RegisterPoly<Team> a = values();
    unscaled_inverse_ntt(team_, a, exchange);
    return a;
  }

 private:
  Team team_;
  RegisterPoly<Team, int64_t> sums_{};
};

}  // namespace gpusign::mod8380417
