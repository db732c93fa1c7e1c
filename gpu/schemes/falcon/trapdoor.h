// The steps of NTRUGen (Falcon, Algorithm 5) that Mitaka shares: all but the choice of f and g.
#pragma once

#include "gpu/math/fft.h"
#include "gpu/math/keccak.h"
#include "gpu/math/ntru_solve.h"
#include "gpu/schemes/falcon/params.h"

namespace gpusign::falcon {

using Coefficients = SecretVector<int32_t>;

// SHAKE256(seed) as little-endian 64-bit words, which are the lanes of the state.
class WordStream {
 public:
  explicit WordStream(std::span<const uint8_t> seed) {
    Shake256 shake;
    shake.absorb(seed);
    state_.expose() = shake.padded_state();
  }

  uint64_t next() {
    if (used_ == kShake256Words) {
      keccak_permute(state_.expose());
      used_ = 0;
    }
    return state_.expose()[used_++];
  }

 private:
  Secret<KeccakState> state_;
  int used_ = kShake256Words;
};

// The spectrum of ff* + gg*.
template <class P>
SecretVector<double> squared_lengths(const Coefficients& f, const Coefficients& g) {
  SecretVector<double> lengths(P::kSpectrumSize);
  SecretVector<Complex> values(P::kSpectrumSize);
  for (const Coefficients* a : {&f, &g}) {
    to_spectrum(SoloTeam{}, *a, P::kLogDegree, values.data());
    for (int p = 0; p < P::kSpectrumSize; ++p) lengths[p] += squared_norm(values[p]);
  }
  return lengths;
}

inline bool is_within(const Coefficients& a, int32_t bound) {
  int32_t slack_signs = 0;
  for (const int32_t coefficient : a) slack_signs |= (bound - coefficient) | (bound + coefficient);
  return slack_signs >= 0;
}

template <class P>
bool is_invertible(const Coefficients& a) {
  Secret<mod12289::Polynomial<P::kLogDegree>> storage;
  auto& values = storage.expose();
  for (int i = 0; i < P::kDegree; ++i) values[i] = a[i];
  mod12289::ntt(SoloTeam{}, values);
  int32_t zero_signs = 0;
  for (int i = 0; i < P::kDegree; ++i) zero_signs |= mod12289::canonical(values[i]) - 1;
  return zero_signs >= 0;
}

// Appends `a` as two's complement fields, most significant bit first. They fill whole bytes.
inline void append_fields(const Coefficients& a, int width, SecretBytes& out) {
  uint32_t pending = 0;
  int pending_bits = 0;
  for (const int32_t coefficient : a) {
    pending = pending << width | (static_cast<uint32_t>(coefficient) & ((1U << width) - 1));
    for (pending_bits += width; pending_bits >= 8; pending_bits -= 8) {
      out.push_back(static_cast<uint8_t>(pending >> (pending_bits - 8)));
    }
  }
}

template <class P>
SecretBytes encode_secret_key(const Coefficients& f, const Coefficients& g,
                              const Coefficients& big_f) {
  SecretBytes key;
  key.reserve(P::kSecretKeyBytes);
  key.push_back(P::kSecretKeyHeader);
  append_fields(f, P::kSecretBits, key);
  append_fields(g, P::kSecretBits, key);
  append_fields(big_f, kBigFBits, key);
  return key;
}

// The encoded secret key for f and g, if f is invertible, NTRUSolve (Algorithm 6) succeeds and all
// fits. Leaving early reveals only why a discarded candidate failed.
template <class P>
std::optional<SecretBytes> complete_secret_key(const Coefficients& f, const Coefficients& g) {
  constexpr int32_t kMaxCoefficient = (1 << (P::kSecretBits - 1)) - 1;
  if (!is_within(f, kMaxCoefficient) || !is_within(g, kMaxCoefficient) || !is_invertible<P>(f)) {
    return std::nullopt;
  }
  const auto completion = ntru_solve(f, g, kQ);
  if (!completion || !is_within(completion->big_f, kMaxBigCoefficient) ||
      !is_within(completion->big_g, kMaxBigCoefficient)) {
    return std::nullopt;
  }
  return encode_secret_key<P>(f, g, completion->big_f);
}

}  // namespace gpusign::falcon
