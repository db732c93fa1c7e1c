// Falcon's parameter sets, from Table 3.3 of its specification (round 3, version 1.2). Algorithm,
// step and section numbers in this folder are that document's.
#pragma once

#include "gpu/math/ntt12289.h"

namespace gpusign::falcon {

using mod12289::kQ;

inline constexpr int kSaltBytes = 40;
inline constexpr int kSignatureHeadBytes = 1 + kSaltBytes;
inline constexpr int kPublicBits = 14;          // for a coefficient of h
inline constexpr int kBigFBits = 8;             // for a coefficient of F
inline constexpr int kMaxBigCoefficient = 127;  // bounds F and G
inline constexpr int kMaxSignatureCoefficient = 2047;

// The degree n = 2^kLog, and the sizes and header bytes that follow from it.
template <int kLog, int kBits>
struct Shape {
  static constexpr int kLogDegree = kLog;
  static constexpr int kDegree = 1 << kLog;
  static constexpr int kSpectrumSize = kDegree / 2;
  static constexpr int kSecretBits = kBits;  // for a coefficient of f or g

  static constexpr uint8_t kPublicKeyHeader = kLog;
  static constexpr uint8_t kSecretKeyHeader = 0x50 + kLog;
  static constexpr uint8_t kSignatureHeader = 0x30 + kLog;
  static constexpr int kPublicKeyBytes = 1 + kDegree * kPublicBits / 8;
  static constexpr int kSecretKeyBytes = 1 + kDegree * (2 * kBits + kBigFBits) / 8;
};

struct Falcon512 : Shape<9, 6> {
  static constexpr double kInverseSigma = 0x1.8b6c2de64c7cap-8;  // 1/σ
  static constexpr double kSigmaMin = 0x1.47201bf1f7a75p+0;
  static constexpr uint32_t kMaxSquaredNorm = 34034726;  // ⌊β²⌋
  static constexpr int kPaddedBytes = 666;               // sbytelen
  static constexpr int kMaxSignatureBytes = 752;         // room for the compressed form
};

struct Falcon1024 : Shape<10, 5> {
  static constexpr double kInverseSigma = 0x1.8531ef6311ae3p-8;
  static constexpr double kSigmaMin = 0x1.4c5c19990c764p+0;
  static constexpr uint32_t kMaxSquaredNorm = 70265242;
  static constexpr int kPaddedBytes = 1280;
  static constexpr int kMaxSignatureBytes = 1462;
};

static_assert(Falcon512::kPublicKeyBytes == 897 && Falcon512::kSecretKeyBytes == 1281);
static_assert(Falcon1024::kPublicKeyBytes == 1793 && Falcon1024::kSecretKeyBytes == 2305);

}  // namespace gpusign::falcon
