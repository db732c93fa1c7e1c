// Mitaka's parameter sets, and Antrag's tighter ones. Rings, encodings and the verifier are
// Falcon's.
#pragma once

#include "gpu/schemes/falcon/params.h"

namespace gpusign::mitaka {

using falcon::kQ;

inline constexpr double kSmoothingSquared = 1.7424;  // r² = 1.32², the integer sampler's variance

// Every first byte is Falcon's plus kOffset.
template <class Shape, int kOffset, int kBytes>
struct Encoding : Shape {
  static constexpr uint8_t kPublicKeyHeader = Shape::kPublicKeyHeader + kOffset;
  static constexpr uint8_t kSecretKeyHeader = Shape::kSecretKeyHeader + kOffset;
  static constexpr uint8_t kSignatureHeader = Shape::kSignatureHeader + kOffset;
  static constexpr int kPaddedBytes = kBytes;  // There is no other form.
};

// kQuality is the α that new keys reach. It is good enough for both sets of a degree.
struct Ring512 : falcon::Shape<9, 6> {
  static constexpr double kQuality = 1.15;
};
struct Ring1024 : falcon::Shape<10, 5> {
  static constexpr double kQuality = 1.23;
};

struct Mitaka512 : Encoding<Ring512, 0x80, 720> {
  static constexpr double kSigmaSquared = 89985.416;
  static constexpr uint32_t kMaxSquaredNorm = 100047795;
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
