// The RSA public keys that an engine takes: the DER of an RSAPublicKey (RFC 8017, A.1.1), with
// zeros after it up to the size of the longest in its class.
#pragma once

#include "gpu/math/limbs.h"

namespace gpusign::classical {

// The class of moduli with kLeastBits to kBits bits, whose arithmetic has kBits.
template <int kLeast, int kMost, int kTeamLanes>
struct RsaClass {
  static constexpr int kLeastBits = kLeast;
  static constexpr int kBits = kMost;
  static constexpr int kBytes = kBits / 8;
  static constexpr int kKeyBytes = 4 + (4 + 1 + kBytes) + (2 + 3);
  static constexpr int kLanes = kTeamLanes;  // Each holds 12 or 16 limbs of an integer.
};

struct Rsa2048 : RsaClass<2048, 2048, 4> {};
struct Rsa3072 : RsaClass<2049, 3072, 8> {};
struct Rsa4096 : RsaClass<3073, 4096, 8> {};

inline constexpr int kMostSquarings = 16;

struct RsaKeyFields {
  int modulus_at = 0;
  int bits = 0;       // The modulus's. 0 if the key is none of its class.
  int squarings = 0;  // The exponent is 2^squarings + 1.

  [[nodiscard]] GPUSIGN_HD int modulus_bytes() const { return (bits + 7) / 8; }
};

// Reads R::kKeyBytes. The sequence and the modulus have lengths of two bytes in every class.
template <class R>
GPUSIGN_HD RsaKeyFields read_rsa_key(const uint8_t* key) {
  const auto header_is = [&](int at, int tag) { return key[at] == tag && key[at + 1] == 0x82; };
  const int end = 4 + (key[2] << 8 | key[3]);
  const int exponent_at = 8 + (key[6] << 8 | key[7]) + 2;
  if (!header_is(0, 0x30) || !header_is(4, 0x02) || end > R::kKeyBytes || exponent_at >= end ||
      end - exponent_at > 3 || key[exponent_at - 2] != 0x02 ||
      key[exponent_at - 1] != end - exponent_at) {
    return {};
  }
  for (int at = end; at < R::kKeyBytes; ++at) {
    if (key[at] != 0) return {};
  }
  // DER has a leading zero exactly if the next byte has its top bit set.
  const auto is_shortest = [&](int at) {
    return key[at] < 0x80 && (key[at] != 0 || key[at + 1] >= 0x80);
  };
  const uint32_t e = limbs_of_bytes<1>(key + exponent_at, end - exponent_at)[0];
  if (e < 3 || e > (1 << kMostSquarings) + 1 || count_ones(e - 1) != 1 ||
      !is_shortest(exponent_at) || !is_shortest(8) || key[exponent_at - 3] % 2 == 0) {
    return {};
  }
  const int modulus_at = key[8] == 0 ? 9 : 8;
  const int bits = 8 * (exponent_at - 2 - modulus_at) + 24 - leading_zeros(key[modulus_at]);
  if (bits < R::kLeastBits || bits > R::kBits) return {};
  return {modulus_at, bits, first_set(e - 1) - 1};
}

}  // namespace gpusign::classical
