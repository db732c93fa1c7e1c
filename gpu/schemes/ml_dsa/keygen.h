// ML-DSA key generation (FIPS 204, Algorithm 6), on the host.
#pragma once

#include "gpu/base/secret.h"
#include "gpu/schemes/ml_dsa/keys.h"

namespace gpusign::ml_dsa {

// RejBoundedPoly (Algorithm 31), straight to the stored fields η - s. Skipping a nibble reveals
// only a nibble that is not used.
template <class S>
void rej_bounded_poly(std::span<const uint8_t> seed, uint8_t number,
                      RegisterPoly<SoloTeam>& fields) {
  Shake256 sponge;
  sponge.absorb(seed);
  sponge.absorb(std::array<uint8_t, 2>{number, 0});
  for (int count = 0; count < kDegree;) {
    uint8_t byte = 0;
    sponge.squeeze({&byte, 1});
    for (const int32_t nibble : {byte & 15, byte >> 4}) {
      if (count == kDegree || nibble >= (S::kEta == 2 ? 15 : 9)) continue;
      fields[count++] = S::kEta == 2 ? nibble - 5 * (nibble * 13 >> 6) : nibble;  // mod 5
    }
  }
}

// Fills in t0 and tr from the key's ρ, s1 and s2.
template <class P>
void finish_secret_key(SecretBytes& key) {
  using S = typename P::Shape;
  struct Work {
    Workspace<S> work;
    RegisterPoly<SoloTeam> t0;
  };
  Secret<Work> storage;
  auto& [work, t0] = storage.expose();
  const SoloTeam team;

  std::array<uint8_t, S::kPublicKeyBytes> public_key;
  std::memcpy(public_key.data(), key.data(), kRhoBytes);
  work.template transform<S::kSecretBits>(team, S::kEta, &key[P::kS1At], [](int32_t /*s1*/) {});
  for (int r = 0; r < S::kRows; ++r) {
    MatrixRow<S> row;
    for (int s = 0; s < S::kColumns; ++s) expand_matrix_entry(key.data(), r, s, &row[s]);
    RegisterPoly<SoloTeam> t1;
    split_t(team, work, row, unpack_secret<S>(team, &key[P::kS2At], r), t1, t0);
    for (int32_t& low : t0) low = (1 << (kDroppedBits - 1)) - low;
    pack<kDroppedBits>(team, t0, work.exchange, &key[P::kT0At + packed_bytes(kDroppedBits, r)]);
    pack<kT1Bits>(team, t1, work.exchange, &public_key[kRhoBytes + packed_bytes(kT1Bits, r)]);
  }
  std::memcpy(&key[P::kTrAt], hash_public_key<S>(public_key.data()).data(), P::kTrBytes);
}

// Step 1: fills in ρ and K, and returns ρ′.
template <class P>
SecretBytes start_secret_key(std::span<const uint8_t> seed, SecretBytes& key) {
  SecretBytes rho_prime(64);
  Shake256 sponge;
  sponge.absorb(seed);
  if (P::kStandard) sponge.absorb(std::array<uint8_t, 2>{P::kRows, P::kColumns});
  sponge.squeeze(std::span(key).first(kRhoBytes));
  sponge.squeeze(rho_prime);
  sponge.squeeze(std::span(key).subspan(P::kKAt, P::kTrAt - P::kKAt));
  return rho_prime;
}

// The remaining steps: fills in s1 and s2 by ExpandS (Algorithm 33), then t0 and tr.
template <class P>
void complete_secret_key(const SecretBytes& rho_prime, SecretBytes& key) {
  Secret<RegisterPoly<SoloTeam>> fields;
  Exchange unused;
  for (uint8_t i = 0; i < P::kColumns + P::kRows; ++i) {  // s2 follows s1
    rej_bounded_poly<P>(rho_prime, i, fields.expose());
    pack<P::kSecretBits>(SoloTeam{}, fields.expose(), unused,
                         &key[P::kS1At + packed_bytes(P::kSecretBits, i)]);
  }
  finish_secret_key<P>(key);
}

}  // namespace gpusign::ml_dsa
