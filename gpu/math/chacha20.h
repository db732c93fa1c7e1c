// The ChaCha20 block function (RFC 8439, section 2.3).
#pragma once

#include "gpu/base/portable.h"

namespace gpusign {

using ChaChaKey = std::array<uint32_t, 8>;
using ChaChaBlock = std::array<uint32_t, 16>;

GPUSIGN_HD void chacha_quarter_round(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d) {
  a += b;
  d = rotate_left(d ^ a, 16);
  c += d;
  b = rotate_left(b ^ c, 12);
  a += b;
  d = rotate_left(d ^ a, 8);
  c += d;
  b = rotate_left(b ^ c, 7);
}

// One block of key stream. `position` is the counter, then the nonce.
GPUSIGN_HD ChaChaBlock chacha20_block(const ChaChaKey& key,
                                      const std::array<uint32_t, 4>& position) {
  const ChaChaBlock input = {0x61707865,  0x3320646e,  0x79622d32,  0x6b206574, key[0], key[1],
                             key[2],      key[3],      key[4],      key[5],     key[6], key[7],
                             position[0], position[1], position[2], position[3]};
  ChaChaBlock x = input;
  GPUSIGN_UNROLL(2)
  for (int double_round = 0; double_round < 10; ++double_round) {
    GPUSIGN_UNROLL(4)
    for (int i = 0; i < 4; ++i) chacha_quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]);
    GPUSIGN_UNROLL(4)
    for (int i = 0; i < 4; ++i) {
      chacha_quarter_round(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
    }
  }
  GPUSIGN_UNROLL(16)
  for (int i = 0; i < 16; ++i) x[i] += input[i];
  return x;
}

// The block's bytes as little-endian 64-bit words.
GPUSIGN_HD std::array<uint64_t, 8> words_of(const ChaChaBlock& block) {
  std::array<uint64_t, 8> words;
  GPUSIGN_UNROLL(8)
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] = uint64_t{block[2 * i + 1]} << 32 | block[2 * i];
  }
  return words;
}

}  // namespace gpusign
