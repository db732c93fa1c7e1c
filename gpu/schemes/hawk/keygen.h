// Hawk's keys, on the host. Running times depend on the key. P is Hawk512 or Hawk1024.
#pragma once

#include <optional>
#include <span>

#include "gpu/api/algorithm.h"

namespace gpusign::hawk {

using Coefficients = SecretVector<int32_t>;

struct Basis {
  Coefficients f, g, big_f, big_g;
};

// The reduced basis whose f and g come from `kgseed`, if it has one.
template <class P>
std::optional<Basis> solve_basis(std::span<const uint8_t> kgseed);

// (F, G) += k·(f, g).
void add_multiple(Basis& basis, const Coefficients& k);

// The key pair of a basis that comes from `kgseed`, if it is within Hawk's bounds (Algorithm 13,
// steps 19 to 28).
template <class P>
std::optional<KeyPair> encode_key_pair(std::span<const uint8_t> kgseed, const Basis& basis);

// EncodePublic (Algorithm 8), for q00[0] in [-2^16, 2^16). Gives nothing if another coefficient is
// out of range, or the code too long.
template <class P>
std::optional<std::vector<uint8_t>> encode_public_key(Coefficients q00, const Coefficients& q01);

// hpub = SHAKE256(public key).
void hash_public_key(std::span<const uint8_t> public_key, std::span<uint8_t> out);

using PublicKeyCheck = bool (*)(std::span<const uint8_t> public_key);

// The encoded secret key that `seed` determines. A candidate is skipped unless `verifier_accepts`
// its public key.
template <class P>
SecretBytes generate_secret_key(std::span<const uint8_t> seed, PublicKeyCheck verifier_accepts);

// The public key of a secret one. That holds F and G only modulo 2, so this solves for them again.
// It writes zeros unless the key is, in every byte, one that key generation could give.
template <class P>
void recover_public_key(std::span<const uint8_t> secret_key, std::span<uint8_t> out);

}  // namespace gpusign::hawk
