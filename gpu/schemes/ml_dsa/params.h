// The parameter sets of ML-DSA (FIPS 204, Table 1) and of its predecessor, Dilithium 3.1.
//
// A *shape* S is the arithmetic that the two have in common. A *set* P adds what sets them apart,
// so that code which needs only S is compiled once for both.
#pragma once

#include "gpu/math/ntt8380417.h"

namespace gpusign::ml_dsa {

using namespace mod8380417;

inline constexpr int kDroppedBits = 13;  // d
inline constexpr int kT1Bits = 10;
inline constexpr int kRhoBytes = 32;

// 64 bytes of a hash: μ, ρ″, or at most that much of tr or c̃.
using Hash = std::array<uint64_t, 8>;

// The bytes of `count` polynomials in fields of `bits`.
constexpr ptrdiff_t packed_bytes(int bits, int count = 1) { return kDegree / 8 * bits * count; }

template <int kK, int kL, int kBound, int kWeight, int kLogGamma1, int kLevels, int kHints>
struct ShapeOf {
  static constexpr int kRows = kK;
  static constexpr int kColumns = kL;
  static constexpr int32_t kEta = kBound;
  static constexpr int kTau = kWeight;
  static constexpr int32_t kBeta = kTau * kEta;
  static constexpr int32_t kGamma1 = 1 << kLogGamma1;
  static constexpr int32_t kHighLevels = kLevels;  // the values that HighBits takes
  static constexpr int32_t kGamma2 = (kQ - 1) / (2 * kLevels);
  static constexpr int kOmega = kHints;

  static constexpr int kSecretBits = kEta == 2 ? 3 : 4;
  static constexpr int kZBits = kLogGamma1 + 1;
  static constexpr int kW1Bits = kLevels == 16 ? 4 : 6;

  static constexpr int kPublicKeyBytes = kRhoBytes + packed_bytes(kT1Bits, kRows);
  static constexpr int kZBytes = packed_bytes(kZBits, kColumns);
  static constexpr int kW1Bytes = packed_bytes(kW1Bits, kRows);
  static constexpr int kResponseBytes = kZBytes + kOmega + kRows;  // a signature after c̃
};

// The columns of Table 1: k, ℓ, η, τ, log2 γ1, (q - 1)/2γ2 and ω.
struct Shape44 : ShapeOf<4, 4, 2, 39, 17, 44, 80> {};
struct Shape65 : ShapeOf<6, 5, 4, 49, 19, 16, 55> {};
struct Shape87 : ShapeOf<8, 7, 2, 60, 19, 16, 75> {};

template <class S, bool kIsStandard, int kCommitmentHashBytes>
struct SetOf : S {
  using Shape = S;
  static constexpr bool kStandard = kIsStandard;
  static constexpr int kTrBytes = kStandard ? 64 : 32;
  static constexpr int kSignatureBytes = kCommitmentHashBytes + S::kResponseBytes;

  // A secret key is ρ ‖ K ‖ tr ‖ s1 ‖ s2 ‖ t0.
  static constexpr ptrdiff_t kKAt = kRhoBytes;
  static constexpr ptrdiff_t kTrAt = kKAt + 32;
  static constexpr ptrdiff_t kS1At = kTrAt + kTrBytes;
  static constexpr ptrdiff_t kS2At = kS1At + packed_bytes(S::kSecretBits, S::kColumns);
  static constexpr ptrdiff_t kT0At = kS2At + packed_bytes(S::kSecretBits, S::kRows);
  static constexpr int kSecretKeyBytes = kT0At + packed_bytes(kDroppedBits, S::kRows);
};

struct MlDsa44 : SetOf<Shape44, true, 32> {};
struct MlDsa65 : SetOf<Shape65, true, 48> {};
struct MlDsa87 : SetOf<Shape87, true, 64> {};
struct Dilithium2 : SetOf<Shape44, false, 32> {};
struct Dilithium3 : SetOf<Shape65, false, 32> {};
struct Dilithium5 : SetOf<Shape87, false, 32> {};

template <class P>
constexpr bool has_sizes(int public_key, int secret_key, int signature) {
  return P::kPublicKeyBytes == public_key && P::kSecretKeyBytes == secret_key &&
         P::kSignatureBytes == signature;
}
static_assert(has_sizes<MlDsa44>(1312, 2560, 2420) && has_sizes<Dilithium2>(1312, 2528, 2420));
static_assert(has_sizes<MlDsa65>(1952, 4032, 3309) && has_sizes<Dilithium3>(1952, 4000, 3293));
static_assert(has_sizes<MlDsa87>(2592, 4896, 4627) && has_sizes<Dilithium5>(2592, 4864, 4595));

}  // namespace gpusign::ml_dsa
