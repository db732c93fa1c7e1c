// Falcon's key encodings (sections 3.11.4 and 3.11.5): fixed-width fields, most significant bit
// first.
#pragma once

#include "gpu/schemes/falcon/params.h"

namespace gpusign::falcon {

// Field i of a run of kBits-bit fields. Which bytes are read depends on i alone.
template <int kBits>
GPUSIGN_HD int32_t unsigned_field(const uint8_t* fields, int i) {
  static_assert(kBits <= 16);
  const int first = i * kBits / 8;
  const int last_bit = (i + 1) * kBits - 1;
  const int last = last_bit / 8;
  const int32_t window = fields[first] << (8 * (last - first)) |
                         fields[(first + last + 1) / 2] << (last - first == 2 ? 8 : 0) |
                         fields[last];
  return window >> (7 - last_bit % 8) & ((1 << kBits) - 1);
}

// Two's complement fields. A well-formed key never holds kForbidden.
template <int kBits>
struct SignedFields {
  static constexpr int32_t kForbidden = -(1 << (kBits - 1));
  GPUSIGN_HD int32_t operator[](int i) const {
    return (unsigned_field<kBits>(fields, i) ^ -kForbidden) + kForbidden;
  }
  const uint8_t* fields;
};

template <class P>
struct EncodedSecretKey {
  static constexpr ptrdiff_t kShortBytes = P::kDegree * P::kSecretBits / 8;
  GPUSIGN_HD explicit EncodedSecretKey(const uint8_t* bytes)
      : f{bytes + 1}, g{bytes + 1 + kShortBytes}, big_f{bytes + 1 + 2 * kShortBytes} {}

  SignedFields<P::kSecretBits> f;
  SignedFields<P::kSecretBits> g;
  SignedFields<kBigFBits> big_f;
};

// The whole team writes the public key h, whose coefficients may be any representatives.
template <class P, class Team>
GPUSIGN_HD void encode_public_key(const Team& team, const mod12289::Polynomial<P::kLogDegree>& h,
                                  uint8_t* out) {
  if (team.lane() == 0) out[0] = P::kPublicKeyHeader;
  for (int group = team.lane(); group < P::kDegree / 4; group += Team::kSize) {
    uint64_t bits = 0;  // Four fields fill seven bytes.
    for (int i = 0; i < 4; ++i) bits = bits << kPublicBits | mod12289::canonical(h[4 * group + i]);
    for (int i = 0; i < 7; ++i) out[1 + 7 * group + i] = static_cast<uint8_t>(bits >> (48 - 8 * i));
  }
}

}  // namespace gpusign::falcon
