// ML-DSA key generation (FIPS 204, Algorithm 6), from step 3 on.
#pragma once

#include "gpu/base/secret.h"
#include "gpu/schemes/ml_dsa/vector/keys.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

// ExpandS and RejBoundedPoly (Algorithms 33 and 31), straight to the stored fields η - s, with a
// lane to each polynomial. Skipping a nibble reveals only a nibble that is not used.
template <int kEta, int kBits>
HWY_NOINLINE void expand_s(const uint8_t* seed, int polynomials, uint8_t* packed) {
  struct Work {
    Sponges sponges;
    PerLane<Poly> fields;
    PerLane<std::array<uint8_t, size_t{8} * kShake256Words>> blocks;
  } work;
  const auto blocks = per_lane(kSponges, [&](int lane) -> void* { return &work.blocks[lane]; });
  for (int first = 0; first < polynomials; first += kSponges) {
    const int count = std::min(kSponges, polynomials - first);
    absorb_words(work.sponges, in_every_lane(seed), 8, kShake256Words,
                 per_lane(count, [&](int lane) { return kShakeSuffix << 16 | (first + lane); }));
    PerLane<int> found{};
    for (int missing = count * kDegree; missing > 0;) {
      squeeze_words(work.sponges, blocks, kShake256Words);
      GPUSIGN_UNROLL(1)
      for (int lane = 0; lane < count; ++lane) {
        int next = found[lane];
        for (int i = 0; i < 16 * kShake256Words && next < kDegree; ++i) {
          const int32_t nibble = work.blocks[lane][i >> 1] >> (i & 1) * 4 & 15;
          work.fields[lane][next] = kEta == 2 ? nibble - 5 * (nibble * 13 >> 6) : nibble;  // mod 5
          next += static_cast<int>(nibble < (kEta == 2 ? 15 : 9));
        }
        missing -= next - std::exchange(found[lane], next);
      }
    }
    for (int lane = 0; lane < count; ++lane) {
      pack<kBits>(work.fields[lane], packed + packed_bytes(kBits, first + lane));
    }
  }
  explicit_bzero(&work, sizeof work);
}

// Fills in a secret key that has its ρ and K.
template <class S>
HWY_NOINLINE void complete_in_lanes(Variant variant, const uint8_t* rho_prime, uint8_t* encoded) {
  uint8_t* secrets = encoded + kTrAt + variant.tr_bytes;
  expand_s<S::kEta, S::kSecretBits>(rho_prime, S::kColumns + S::kRows, secrets);
  Secret<LaneSecretKey<S>> storage;
  LaneSecretKey<S>& key = storage.expose();
  const KeyTask task = {encoded, &key, nullptr};
  expand_matrices<S>({&task, 1});
  KeyDeriver<S> deriver;
  deriver.derive(encoded, secrets, key);
  deriver.write_t0(secrets);
  Sponges sponges;
  PerLane<Hash> tr;
  hash_words(sponges, in_every_lane(&key.public_key), S::kPublicKeyBytes / 8, tr);
  std::memcpy(encoded + kTrAt, tr.data(), variant.tr_bytes);
}

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
