// The hashes that bind key, message and commitment, one thread to each.
#pragma once

#include "gpu/kernel/framing.h"
#include "gpu/math/keccak.h"
#include "gpu/schemes/ml_dsa/params.h"

namespace gpusign::ml_dsa {

// Whether `bytes` and `hash` agree in their first `words` words.
GPUSIGN_HD bool starts_with(const uint8_t* bytes, const Hash& hash, int words) {
  uint64_t difference = 0;
  GPUSIGN_UNROLL(8)
  for (int i = 0; i < 8; ++i) {
    if (i < words) difference |= load_aligned<uint64_t>(bytes + 8 * i) ^ hash[i];
  }
  return difference == 0;
}

// H(pk), of which tr is the first P::kTrBytes.
template <class S>
GPUSIGN_HD Hash hash_public_key(const uint8_t* public_key) {
  return shake256_squeeze<8>(
      shake256_absorb(std::array<uint64_t, 0>{}, public_key, S::kPublicKeyBytes));
}

// μ = H(tr ‖ M′) (Algorithms 2 and 4). Dilithium has the message alone in place of M′.
template <class P>
GPUSIGN_HD Hash message_representative(const Hash& tr, const Task& task) {
  if (task.digested) return load_aligned<Hash>(task.message);
  constexpr int kTrWords = P::kTrBytes / 8;
  const auto word = [&](int i) {
    if (i < kTrWords) return tr[i];
    return P::kStandard ? framed_word(task, i - kTrWords)
                        : word_at(task.message, task.message_size, 8 * (i - kTrWords));
  };
  const int size = P::kStandard ? framed_size(task) : task.message_size;
  return shake256_squeeze<8>(shake256_absorb_words(P::kTrBytes + size, word));
}

// The commitment, as w1Encode (Algorithm 28) writes it.
template <class S>
struct alignas(16) Commitment {
  GPUSIGN_HD uint8_t* row(int r) { return bytes.data() + packed_bytes(S::kW1Bits, r); }

  // c̃ is the start of H(μ ‖ w1).
  [[nodiscard]] GPUSIGN_HD Hash hash(const Hash& mu) const {
    return shake256_squeeze<8>(shake256_absorb(mu, bytes.data(), S::kW1Bytes));
  }

  std::array<uint8_t, S::kW1Bytes> bytes;
};

}  // namespace gpusign::ml_dsa
