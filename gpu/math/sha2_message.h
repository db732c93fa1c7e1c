// SHA-2 of a whole public message, by one thread.
#pragma once

#include "gpu/math/sha2.h"

namespace gpusign {

// The word at any address, of which `wanted` bytes matter. It touches only the aligned words that
// hold those.
template <class Word>
GPUSIGN_HD Word load_skewed(const uint8_t* bytes, int wanted) {
  constexpr int kBytes = sizeof(Word);
  const int skew = reinterpret_cast<uintptr_t>(bytes) % kBytes;
  const Word low = load_aligned<Word>(bytes - skew) >> 8 * skew;
  if (skew == 0 || skew + wanted <= kBytes) return low;
  return low | load_aligned<Word>(bytes - skew + kBytes) << 8 * (kBytes - skew);
}

// Writes the whole final state to `out`. The message has less than 256 MiB.
template <class Word>
GPUSIGN_HD_COLD void sha2_of_message(Sha2State<Word> state, const uint8_t* bytes, int size,
                                     uint8_t* out) {
  constexpr int kWordBytes = sizeof(Word);
  // Section 5.1 of FIPS 180-4: a one bit, zeros, and the length in bits as two words.
  const int blocks = (size + 2 * kWordBytes) / (16 * kWordBytes) + 1;
  GPUSIGN_UNROLL(1)
  for (int block = 0; block < blocks; ++block) {
    Sha2Block<Word> words;
    GPUSIGN_UNROLL(16)
    for (int i = 0; i < 16; ++i) {
      const int at = (16 * block + i) * kWordBytes;
      const int left = size - at;
      Word word = left > 0 ? load_skewed<Word>(bytes + at, left) : 0;
      if (left >= 0 && left < kWordBytes) {
        word = (word & ((Word{1} << 8 * left) - 1)) | Word{0x80} << 8 * left;
      }
      words[i] = swap_bytes(word);
    }
    if (block == blocks - 1) words[15] = 8 * size;
    sha2_compress(state, words);
  }
  GPUSIGN_UNROLL_ON_DEVICE
  for (int i = 0; i < 8 * kWordBytes; ++i) {
    out[i] = static_cast<uint8_t>(state[i / kWordBytes] >> 8 * (kWordBytes - 1 - i % kWordBytes));
  }
}

}  // namespace gpusign
