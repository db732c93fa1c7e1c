// Hawk's parameter sets, as submitted to NIST (version 1.1). Algorithm and step numbers in this
// folder are those of the specification as first submitted, in 2023.
//
// A secret key is a basis (f, g), (F, G) with fG - gF = 1. The public key is its Gram matrix:
// q00 = ff* + gg*, q01 = Ff* + Gg*, and q11 = FF* + GG*, which the first two imply.
// Every bit string is little-endian.
#pragma once

#include <string_view>

#include "gpu/base/portable.h"

namespace gpusign::hawk {

// A Golomb-Rice code for `count` integers in [-2^high, 2^high), with `low` bits of each stored as
// they are.
struct RiceCode {
  int count;
  int low;
  int high;
};

template <int kLog, int kSeed, int kHpubBytes>
struct Shape {
  static constexpr int kLogDegree = kLog;
  static constexpr int kDegree = 1 << kLog;
  static constexpr int kHalf = kDegree / 2;
  static constexpr int kParityWords = kDegree / 32;  // for a polynomial modulo 2
  static constexpr int kSeedWords = kSeed / 8;
  static constexpr int kSaltBytes = kSeed;
  static constexpr int kSaltWords = kSaltBytes / 8;
  static constexpr int kHpubWords = kHpubBytes / 8;
};

// kLow and kHigh are the specification's low and high bit counts for q00, q01, q11, s0 and s1.
struct Hawk512 : Shape<9, 24, 32> {
  static constexpr std::string_view kName = "hawk-512";
  static constexpr int kPublicKeyBytes = 1024;
  static constexpr int kSignatureBytes = 555;
  static constexpr int kCoinsInCoefficient = 8;        // random bits, for f and g
  static constexpr int kMinSquaredLength = 2080;       // of (f, g), whose squared length is q00[0]
  static constexpr double kBeta0 = 4294967 * 0x1p-32;  // bounds (1/q00)[0]
  static constexpr uint32_t kMaxSquaredNorm = 8317;    // ⌊8n·σ_verify²⌋
  static constexpr int kLow00 = 5, kHigh00 = 9, kLow01 = 9, kHigh01 = 12, kHigh11 = 15;
  static constexpr int kLowS1 = 5, kHighS1 = 9, kHighS0 = 13;
};

struct Hawk1024 : Shape<10, 40, 64> {
  static constexpr std::string_view kName = "hawk-1024";
  static constexpr int kPublicKeyBytes = 2440;
  static constexpr int kSignatureBytes = 1221;
  static constexpr int kCoinsInCoefficient = 16;
  static constexpr int kMinSquaredLength = 7981;
  static constexpr double kBeta0 = 1431655 * 0x1p-32;
  static constexpr uint32_t kMaxSquaredNorm = 20218;
  static constexpr int kLow00 = 6, kHigh00 = 10, kLow01 = 10, kHigh01 = 14, kHigh11 = 17;
  static constexpr int kLowS1 = 6, kHighS1 = 10, kHighS0 = 14;
};

// The code of q00, which is its own adjoint, so that half of it is enough. q00[0] has 16 bits: the
// code holds the top ones, and the rest follow the code.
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
using KgSeed = Words<P::kSeedWords>;  // kgseed, which gives f and g
template <class P>
using Hpub = Words<P::kHpubWords>;  // hpub = SHAKE256(public key)
template <class P>
using Salt = Words<P::kSaltWords>;
// A polynomial modulo 2, a bit to a coefficient.
template <class P>
using Parities = std::array<uint32_t, P::kParityWords>;

template <class P>
GPUSIGN_HD int32_t parity_at(const Parities<P>& parities, int i) {
  return static_cast<int32_t>(parities[i >> 5] >> (i & 31) & 1);
}

// A secret key, laid out as EncodePrivate (Algorithm 4) writes it.
template <class P>
struct SecretKey {
  KgSeed<P> seed;
  Parities<P> big_f;
  Parities<P> big_g;
  Hpub<P> hpub;
};
static_assert(sizeof(SecretKey<Hawk512>) == 184 && sizeof(SecretKey<Hawk1024>) == 360);

}  // namespace gpusign::hawk
