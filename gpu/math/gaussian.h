// One trial of SamplerZ (Falcon, Algorithm 15), in two halves. The first, BaseSampler, needs no
// centre μ or width σ′, so candidates are drawn ahead in bulk; the second, BerExp, accepts or
// rejects one. No branch or address here depends on a secret.
#pragma once

#include "gpu/math/made_public.h"

namespace gpusign::gaussian {

inline constexpr double kSigmaMax = 1.8205;
inline constexpr double kBaseExponent = 0x1.34f8bc183bbc2p-3;  // 1/(2·kSigmaMax²)
inline constexpr double kLn2 = 0x1.62e42fefa39efp-1;
inline constexpr double kInverseLn2 = 0x1.71547652b82fep+0;

// The *head* and *tail* are the high and low bits of the uniform 64-bit number that BerExp compares
// with a threshold. A candidate carries the head; the tail is drawn only when the head does not
// decide.
inline constexpr int kHeadBits = 23;
inline constexpr int kTailBits = 64 - kHeadBits;

// One trial's draws. Bits 0-7: the half-Gaussian z0. Bit 8: the sign bit b. Bits 9-31: the head.
using Candidate = uint32_t;

// Takes 1 from `count` if high·2^64 + low is below top·2^64 + rest: the borrow of their difference.
GPUSIGN_HD void lessen_if_below(uint32_t& count, uint32_t high, uint64_t low, uint32_t top,
                                uint64_t rest) {
#ifdef __CUDA_ARCH__
  asm("{.reg .u64 a; .reg .u32 b; sub.cc.u64 a, %1, %2; subc.cc.u32 b, %3, %4; subc.u32 %0, %0, 0;}"
      : "+r"(count)
      : "l"(low), "l"(rest), "r"(high), "r"(top));
#else
  const __uint128_t number = __uint128_t{high} << 64 | low;
  const __uint128_t bound = __uint128_t{top} << 64 | rest;
  count -= static_cast<uint32_t>((number - bound) >> 127);
#endif
}

// The same for 64 bits.
GPUSIGN_HD void lessen_if_below(uint32_t& count, uint64_t number, uint64_t bound) {
#ifdef __CUDA_ARCH__
  asm("{.reg .u64 a; sub.cc.u64 a, %1, %2; subc.u32 %0, %0, 0;}"
      : "+r"(count)
      : "l"(number), "l"(bound));
#else
  lessen_if_below(count, 0, number, 0, bound);
#endif
}

// RCDT, the reverse cumulative distribution table (Falcon, Table 3.1): bits 64-71, then bits 0-63.
inline constexpr std::array<uint32_t, 18> kRcdtHigh = {0xa3, 0x54, 0x22, 0x0a, 0x02, 0x00, 0x00};
inline constexpr std::array<uint64_t, 18> kRcdtLow = {
    0xf7f42ed3ac391802, 0xd32b181f3f7ddb82, 0x7dcdd0934829c1ff, 0xd1754377c7994ae4,
    0x95846caef33f1f6f, 0x774ac754ed74bd5f, 0x1024dd542b776ae4, 0x01a1ffdc65ad63da,
    0x001f80d88a7b6428, 0x0001c3fdb2040c69, 0x000012cf24d031fb, 0x000000949f8b091f,
    0x00000003665da998, 0x000000000ebf6ebb, 0x00000000002f5d7e, 0x0000000000007098,
    0x00000000000000c6, 0x0000000000000001};

// BaseSampler (Algorithm 12), from 96 random bits, lowest word first: 72 choose z0, and the other
// 24 are b and the head.
GPUSIGN_HD Candidate make_candidate(uint32_t low, uint32_t middle, uint32_t high) {
  constexpr auto kTop = kRcdtHigh;  // A device can index only its own copy.
  constexpr auto kRest = kRcdtLow;
  uint32_t minus_z0 = 0;
  const uint32_t top = high & 0xff;
  const uint64_t rest = uint64_t{middle} << 32 | low;
  // For the entries below 2^64: the number, or at least 2^64 - 2^32 if it has more bits.
  const uint64_t capped = rest | uint64_t{0 - ((0 - top) >> 31)} << 32;
  GPUSIGN_UNROLL(18)
  for (int i = 0; i < 18; ++i) {
    if (kTop[i] != 0) {
      lessen_if_below(minus_z0, top, rest, kTop[i], kRest[i]);
    } else {
      lessen_if_below(minus_z0, capped, kRest[i]);
    }
  }
  return (high & ~0xffU) - minus_z0;
}

GPUSIGN_HD int32_t base_of(Candidate candidate) { return static_cast<int32_t>(candidate & 0xff); }

GPUSIGN_HD uint32_t head_of(Candidate candidate) { return candidate >> (32 - kHeadBits); }

// z = b + (2b - 1)·z0.
GPUSIGN_HD int32_t value_of(Candidate candidate) {
  const auto side = static_cast<int32_t>(candidate >> 8 & 1);
  return side + (2 * side - 1) * base_of(candidate);
}

// The constants that SamplerZ derives from the width σ′, where σ_min < σ′ <= kSigmaMax.
struct Width {
  GPUSIGN_HD Width(double inverse_sigma, double sigma_min)
      : delta(inverse_sigma * inverse_sigma * 0.5), ccs(inverse_sigma * sigma_min) {}

  double delta;  // 1/(2σ′²)
  double ccs;    // σ_min/σ′ < 1. It makes the chance of acceptance the same for every σ′.
};

// The x in [0, 111] for which the candidate is to be accepted with probability ccs·exp(-x).
// `centre` is in [0, 1].
GPUSIGN_HD double exponent(Candidate candidate, double centre, const Width& width) {
  const double distance = static_cast<double>(value_of(candidate)) - centre;
  const int32_t base = base_of(candidate);
  return distance * distance * width.delta - static_cast<double>(base * base) * kBaseExponent;
}

// BerExp's threshold, about 2^64·ccs·exp(-x), exactly as specified. The polynomial and its
// coefficients are those of ApproxExp (Algorithm 13).
GPUSIGN_HD uint64_t threshold(double x, double ccs) {
  constexpr std::array<uint64_t, 13> kSeries = {
      0x00000004741183a3, 0x00000036548cfc06, 0x0000024fdcbf140a, 0x0000171d939de045,
      0x0000d00cf58f6f84, 0x000680681cf796e3, 0x002d82d8305b0fea, 0x011111110e066fd0,
      0x0555555555070f00, 0x155555555581ff00, 0x400000000002b400, 0x7fffffffffff4800,
      0x8000000000000000};
  const auto halvings = static_cast<int32_t>(x * kInverseLn2);
  auto rest = static_cast<int64_t>((x - static_cast<double>(halvings) * kLn2) * 0x1p63);
  rest &= ~(rest >> 63);  // Rounding can leave it a hair below 0.
  uint64_t y = kSeries[0];
  GPUSIGN_UNROLL(12)
  for (int i = 1; i < 13; ++i) y = kSeries[i] - multiply_high(2 * static_cast<uint64_t>(rest), y);
  y = multiply_high(2 * static_cast<uint64_t>(static_cast<int64_t>(ccs * 0x1p63)), y);
  return (2 * y - 1) >> smaller(halvings, 63);
}

// The head of threshold(x, ccs) to within kEstimateError: cutting the series costs at most
// 2^23·ln(2)^8/8! < 12, and all rounding less than 2.
inline constexpr uint32_t kEstimateError = 16;
GPUSIGN_HD uint32_t estimate_head(double x, double ccs) {
  // 2^31·ln(2)^i/i! for i = 7 … 0.
  constexpr std::array<uint32_t, 8> kSeries = {32755,     330788,    2863360,    20654775,
                                               119194166, 515882496, 1488522236, 2147483648};
  // Adding 2^20 leaves 32 bits after the point in the low word.
  const uint64_t power = bits_of(x * kInverseLn2 + 0x1.8p20);
  const auto halvings = static_cast<int32_t>(power >> 32 & 0xff);
  uint32_t y = kSeries[0];
  GPUSIGN_UNROLL(7)
  for (int i = 1; i < 8; ++i) y = kSeries[i] - multiply_high(static_cast<uint32_t>(power), y);
  const auto half_ccs = static_cast<uint32_t>(bits_of(ccs + 0x1.8p21));  // 2^31·ccs
  return multiply_high(half_ccs, y) >> smaller(halvings + 30 - kHeadBits, 31);
}

GPUSIGN_HD uint64_t tail_of(uint64_t random) { return random & ((uint64_t{1} << kTailBits) - 1); }

inline constexpr const char* kWhyPassed = "a trial's chance is the same for every centre and width";
inline constexpr const char* kWhyNear = "a uniform head is as likely to be near any estimate";

// BerExp's exact 64-bit comparison. `tail()` gives kTailBits fresh random bits.
template <class Tail>
GPUSIGN_HD_COLD bool accepts_exactly(uint32_t head, double x, double ccs, Tail tail) {
  return (uint64_t{head} << kTailBits | tail()) < threshold(x, ccs);
}

// BerExp (Algorithm 14). The answer is always that of the exact 64-bit comparison; the estimate
// only tells when the head alone settles it. The window wraps around, so a uniform head takes the
// branch with probability 33/2^23 whatever x and ccs are. Seen together with the answer it hints at
// a far-out sample, as does a tie in the specification's byte-wise comparison, which comes 1000
// times as often.
template <class Tail>
GPUSIGN_HD bool ber_exp(Candidate candidate, double x, double ccs, const Tail& tail) {
  const uint32_t head = head_of(candidate);
  const uint32_t estimate = estimate_head(x, ccs);
  const bool near = (head - estimate + kEstimateError) % (1U << kHeadBits) <= 2 * kEstimateError;
  bool passes = head < estimate;
  if (made_public(near, kWhyNear)) [[unlikely]]
    passes = accepts_exactly(head, x, ccs, tail);
  return made_public(passes, kWhyPassed);
}

template <class Tail>
GPUSIGN_HD bool accepts(Candidate candidate, double centre, const Width& width, const Tail& tail) {
  return ber_exp(candidate, exponent(candidate, centre, width), width.ccs, tail);
}

}  // namespace gpusign::gaussian
