// The hashes that bind key, message and commitment, one thread to each.
#pragma once

#include "gpu/math/keccak.h"
#include "gpu/schemes/kernel.h"
#include "gpu/schemes/ml_dsa/params.h"

namespace gpusign::ml_dsa {

// Whether the first `words` of the two agree.
GPUSIGN_HD bool starts_with(const uint8_t* bytes, const Hash& hash, int words) {
  uint64_t difference = 0;
  GPUSIGN_UNROLL(8)
  for (int i = 0; i < 8; ++i) {
    if (i < words) difference |= load_aligned<uint64_t>(bytes + 8 * i) ^ hash[i];
  }
  return difference == 0;
}

// tr is its first P::kTrBytes.
template <class S>
GPUSIGN_HD Hash hash_public_key(const uint8_t* public_key) {
  return shake256_squeeze<8>(
      shake256_absorb(std::array<uint64_t, 0>{}, public_key, S::kPublicKeyBytes));
}

// The eight bytes from `offset` on, taking those outside [0, size) as zero.
GPUSIGN_HD uint64_t word_at(const uint8_t* bytes, int size, int offset) {
  const auto aligned_word = [&](int at) -> uint64_t {
    if (at < 0 || at >= size) return 0;
    const auto word = load_aligned<uint64_t>(bytes + at);
    return size - at < 8 ? word & ((uint64_t{1} << 8 * (size - at)) - 1) : word;
  };
  const int shift = 8 * (offset & 7);
  return aligned_word(offset & ~7) >> shift | aligned_word((offset & ~7) + 8) << (63 - shift) << 1;
}

// μ = H(tr ‖ M′), where M′ is mode ‖ |ctx| ‖ ctx ‖ message (Algorithms 2 and 4), or for Dilithium
// the message alone.
template <class P>
GPUSIGN_HD Hash message_representative(const Hash& tr, const Task& task) {
  if (task.digested) return load_aligned<Hash>(task.message);
  constexpr int kTrWords = P::kTrBytes / 8;
  constexpr int kContextAt = P::kTrBytes + (P::kStandard ? 2 : 0);
  const uint64_t header = P::kStandard ? task.context_size << 8 | int{task.prehashed} : 0;
  const int message_at = kContextAt + task.context_size;
  const auto word = [&](int i) {
    if (i < kTrWords) return tr[i];
    return (i == kTrWords ? header : 0) |
           word_at(task.context, task.context_size, 8 * i - kContextAt) |
           word_at(task.message, task.message_size, 8 * i - message_at);
  };
  return shake256_squeeze<8>(shake256_absorb_words(message_at + task.message_size, word));
}

// w1, encoded.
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
