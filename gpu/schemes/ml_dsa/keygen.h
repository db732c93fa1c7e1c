// ML-DSA key generation (FIPS 204, Algorithm 6), on the host.
#pragma once

#include "gpu/schemes/ml_dsa/keys.h"
#include "gpu/secret.h"

namespace gpusign::ml_dsa {

// Algorithm 31, straight to the stored fields η - s. Skipping a nibble reveals only a nibble that
// is not used.
template <class S>
void sample_secret(std::span<const uint8_t> seed, uint8_t number, Held<SoloTeam>& fields) {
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

template <class P>
SecretBytes generate_secret_key(std::span<const uint8_t> seed) {
  using S = typename P::Shape;
  struct Work {
    std::array<uint8_t, 128> seeds;  // ρ, ρ′ and K
    Workbench<S> bench;
    Held<SoloTeam> fields;
    Held<SoloTeam> t1;
  };
  Secret<Work> storage;
  auto& [seeds, bench, fields, t1] = storage.expose();
  const SoloTeam team;

  Shake256 sponge;
  sponge.absorb(seed);
  if (P::kStandard) sponge.absorb(std::array<uint8_t, 2>{S::kRows, S::kColumns});
  sponge.squeeze(seeds);

  SecretBytes key(P::kSecretKeyBytes);
  std::array<uint8_t, S::kPublicKeyBytes> public_key;
  std::memcpy(public_key.data(), seeds.data(), kRhoBytes);
  std::memcpy(key.data(), seeds.data(), kRhoBytes);
  std::memcpy(&key[P::kKAt], &seeds[96], P::kTrAt - P::kKAt);
  for (uint8_t i = 0; i < S::kColumns + S::kRows; ++i) {  // s2 follows s1
    sample_secret<S>(std::span(seeds).subspan(kRhoBytes, 64), i, fields);
    pack<S::kSecretBits>(team, fields, bench.exchange,
                         &key[P::kS1At + packed_bytes(S::kSecretBits, i)]);
  }

  bench.template transform<S::kSecretBits>(team, S::kEta, &key[P::kS1At], [](int32_t /*s1*/) {});
  for (int r = 0; r < S::kRows; ++r) {
    std::array<Stored, S::kColumns> row;
    for (int s = 0; s < S::kColumns; ++s) expand_matrix_entry(key.data(), r, s, row[s]);
    split_t(team, bench, row, unpack_secret<S>(team, &key[P::kS2At], r), t1, fields);
    for (int32_t& t0 : fields) t0 = (1 << (kDroppedBits - 1)) - t0;
    pack<kDroppedBits>(team, fields, bench.exchange,
                       &key[P::kT0At + packed_bytes(kDroppedBits, r)]);
    pack<kT1Bits>(team, t1, bench.exchange, &public_key[kRhoBytes + packed_bytes(kT1Bits, r)]);
  }
  std::memcpy(&key[P::kTrAt], hash_public_key<S>(public_key.data()).data(), P::kTrBytes);
  return key;
}

}  // namespace gpusign::ml_dsa
