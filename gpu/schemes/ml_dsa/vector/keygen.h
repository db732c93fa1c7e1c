// ML-DSA key generation (FIPS 204, Algorithm 6), from step 3 on.
#pragma once

#include "gpu/base/secret.h"
#include "gpu/schemes/ml_dsa/vector/keys.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

// Fills in a secret key that has its ρ and K.
template <class S>
HWY_NOINLINE void complete_in_lanes(Variant variant, const uint8_t* rho_prime, uint8_t* encoded) {
  uint8_t* secrets = encoded + kTrAt + variant.tr_bytes;
  expand_s<S>(rho_prime, secrets);
  Secret<LaneSecretKey<S>> storage;
  LaneSecretKey<S>& key = storage.expose();
  const KeyTask task = {encoded, &key, nullptr};
  expand_matrices<S>({&task, 1});
  KeyDeriver<S> deriver;
  deriver.derive(encoded, secrets, key);
  deriver.write_t0(secrets);
  const PerLane<Hash> tr = hash_public_keys<S>(1, in_every_lane(&key.public_key));
  std::memcpy(encoded + kTrAt, tr.data(), variant.tr_bytes);
}

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
