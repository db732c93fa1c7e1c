// Mitaka's parameter sets (Espitau et al., Eurocrypt 2022), and Antrag's tighter ones (Asiacrypt
// 2023). Mitaka's σ² and γ² are those of its authors' C code, and Antrag's follow from σ = r·α·√q
// and γ² = ⌊1.042²·2n·σ²⌋. Rings, encodings and the verifier are Falcon's.
#pragma once

#include "gpu/schemes/falcon/params.h"

namespace gpusign::mitaka {

using falcon::kQ;

inline constexpr double kSmoothingSquared = 1.7424;  // r² = 1.32², the integer sampler's variance

// A set's wire format, which is gpusign's own. Every header byte is Falcon's plus kOffset.
template <class Shape, int kOffset, int kBytes>
struct Encoding : Shape {
  static constexpr uint8_t kPublicKeyHeader = Shape::kPublicKeyHeader + kOffset;
  static constexpr uint8_t kSecretKeyHeader = Shape::kSecretKeyHeader + kOffset;
  static constexpr uint8_t kSignatureHeader = Shape::kSignatureHeader + kOffset;
  static constexpr int kPaddedBytes = kBytes;  // There is no other form.
};

// The two rings. kAlpha is the quality α that new keys reach, enough for both sets of a degree.
struct Ring512 : falcon::Shape<9, 6> {
  static constexpr double kAlpha = 1.15;
};
struct Ring1024 : falcon::Shape<10, 5> {
  static constexpr double kAlpha = 1.23;
};

struct Mitaka512 : Encoding<Ring512, 0x80, 720> {
  static constexpr double kSigmaSquared = 89985.416;
  static constexpr uint32_t kMaxSquaredNorm = 100047795;  // γ²
};

struct Mitaka1024 : Encoding<Ring1024, 0x80, 1425> {
  static constexpr double kSigmaSquared = 116245;
  static constexpr uint32_t kMaxSquaredNorm = 258488745;
};

struct Antrag512 : Encoding<Ring512, 0x90, 663> {
  static constexpr double kSigmaSquared = 28317.837636;
  static constexpr uint32_t kMaxSquaredNorm = 31484404;
};

struct Antrag1024 : Encoding<Ring1024, 0x90, 1290> {
  static constexpr double kSigmaSquared = 32394.74976144;
  static constexpr uint32_t kMaxSquaredNorm = 72034412;
};

}  // namespace gpusign::mitaka
