// Hawk's parameter sets, as submitted to NIST (version 1.1).
//
// A secret key is a basis (f, g), (F, G) with fG - gF = 1. The public key is its Gram matrix:
// q00 = ff* + gg*, q01 = Ff* + Gg*, and q11 = FF* + GG*, which the first two imply.
// Every bit string is little-endian.
#pragma once

#include <string_view>

#include "gpu/math/portable.h"

namespace gpusign::hawk {

// A Rice code for `count` integers in [-2^high, 2^high), with `low` bits of each stored as they
// are.
struct RiceCode {
  int count;
  int low;
  int high;
};

template <int kLog, int kSeed, int kKeyHash>
struct Shape {
  static constexpr int kLogDegree = kLog;
  static constexpr int kDegree = 1 << kLog;
  static constexpr int kHalf = kDegree / 2;
  static constexpr int kParityWords = kDegree / 32;  // for a polynomial modulo 2
  static constexpr int kSeedWords = kSeed / 8;
  static constexpr int kSaltBytes = kSeed;
  static constexpr int kSaltWords = kSaltBytes / 8;
  static constexpr int kKeyHashWords = kKeyHash / 8;
};

struct Hawk512 : Shape<9, 24, 32> {
  static constexpr std::string_view kName = "hawk-512";
  static constexpr int kPublicKeyBytes = 1024;
  static constexpr int kSignatureBytes = 555;
  static constexpr int kCoinsInCoefficient = 8;                // of f and g
  static constexpr int kMinSquaredLength = 2080;               // of (f, g), which is q00[0]
  static constexpr double kMaxInverseQ00 = 4294967 * 0x1p-32;  // bounds (1/q00)[0]
  static constexpr uint32_t kMaxSquaredNorm = 8317;
  static constexpr int kLow00 = 5, kHigh00 = 9, kLow01 = 9, kHigh01 = 12, kHigh11 = 15;
  static constexpr int kLowS1 = 5, kHighS1 = 9, kHighS0 = 13;
};

struct Hawk1024 : Shape<10, 40, 64> {
  static constexpr std::string_view kName = "hawk-1024";
  static constexpr int kPublicKeyBytes = 2440;
  static constexpr int kSignatureBytes = 1221;
  static constexpr int kCoinsInCoefficient = 16;
  static constexpr int kMinSquaredLength = 7981;
  static constexpr double kMaxInverseQ00 = 1431655 * 0x1p-32;
  static constexpr uint32_t kMaxSquaredNorm = 20218;
  static constexpr int kLow00 = 6, kHigh00 = 10, kLow01 = 10, kHigh01 = 14, kHigh11 = 17;
  static constexpr int kLowS1 = 6, kHighS1 = 10, kHighS0 = 14;
};

// q00 is its own adjoint, so half of it is enough. q00[0] has 16 bits: its code holds the top ones,
// and the rest follow the code.
template <class P>
GPUSIGN_HD constexpr RiceCode q00_code() {
  return {P::kHalf, P::kLow00, P::kHigh00};
}
template <class P>
inline constexpr int kQ00ExtraBits = 16 - P::kHigh00;

template <class P>
GPUSIGN_HD constexpr RiceCode q01_code() {
  return {P::kDegree, P::kLow01, P::kHigh01};
}

template <class P>
GPUSIGN_HD constexpr RiceCode s1_code() {
  return {P::kDegree, P::kLowS1, P::kHighS1};
}

template <size_t kCount>
using Words = std::array<uint64_t, kCount>;

template <class P>
using KeySeed = Words<P::kSeedWords>;  // It gives f and g.
template <class P>
using KeyHash = Words<P::kKeyHashWords>;  // SHAKE256 of the public key
template <class P>
using Salt = Words<P::kSaltWords>;
template <class P>
using Parities = std::array<uint32_t, P::kParityWords>;

template <class P>
GPUSIGN_HD int32_t parity_at(const Parities<P>& parities, int i) {
  return static_cast<int32_t>(parities[i >> 5] >> (i & 31) & 1);
}

// Its bytes are its encoding.
template <class P>
struct SecretKey {
  KeySeed<P> seed;
  Parities<P> big_f;
  Parities<P> big_g;
  KeyHash<P> key_hash;
};
static_assert(sizeof(SecretKey<Hawk512>) == 184 && sizeof(SecretKey<Hawk1024>) == 360);

}  // namespace gpusign::hawk
