// The hashing of a message by one thread, with whichever SHA-2 function its method names.
#pragma once

#include "gpu/api/classical.h"
#include "gpu/kernel/kernel.h"
#include "gpu/math/sha2.h"

namespace gpusign::classical {

// A hash in its first digest_bytes().
struct alignas(8) Digest : std::array<uint8_t, 64> {};

template <class Word>
GPUSIGN_HD_COLD void hash_in_words(Sha2State<Word> state, const uint8_t* bytes, int size,
                                   Digest& out) {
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
      Word word = left > 0 ? load_aligned<Word>(bytes + at) : 0;
      if (left >= 0 && left < kWordBytes) {
        word = (word & ((Word{1} << 8 * left) - 1)) | Word{0x80} << 8 * left;
      }
      words[i] = swap_bytes(word);
    }
    if (block == blocks - 1) words[15] = 8 * size;
    sha2_compress(state, words);
  }
  GPUSIGN_UNROLL(8)
  for (int i = 0; i < 8; ++i) store_aligned(&out[i * kWordBytes], swap_bytes(state[i]));
}

// `bytes` are aligned and padded to eight.
GPUSIGN_HD void sha2_of(Sha2Kind hash, const uint8_t* bytes, int size, Digest& out) {
  if (hash <= Sha2Kind::kSha256) {
    hash_in_words(sha2_initial_state<uint32_t>(hash == Sha2Kind::kSha224), bytes, size, out);
  } else {
    hash_in_words(sha2_initial_state<uint64_t>(hash == Sha2Kind::kSha384), bytes, size, out);
  }
}

GPUSIGN_HD ClassicalMethod method_of(const Task& task) {
  return load_aligned<ClassicalMethod>(task.context);
}

GPUSIGN_HD void hash_message(const Task& task, Digest& out) {
  if (task.digested) {
    out = load_aligned<Digest>(task.message);
  } else {
    sha2_of(method_of(task).hash, task.message, task.message_size, out);
  }
}

}  // namespace gpusign::classical
