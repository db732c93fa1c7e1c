// Hawk's uses of SHAKE256, one thread to each.
#pragma once

#include "gpu/kernel/kernel.h"
#include "gpu/math/keccak.h"
#include "gpu/schemes/hawk/params.h"

namespace gpusign::hawk {

using MessageHash = Words<8>;  // M, which the kernels also get in place of a long message

// The target h = (h0, h1), two polynomials modulo 2, which a signature must lie near.
template <class P>
using Target = std::array<Parities<P>, 2>;

// A hash's input: `size` bytes that are 8-aligned, and readable up to a multiple of 8.
struct HashInput {
  // Word i of the input, with zeros outside it.
  [[nodiscard]] GPUSIGN_HD uint64_t word(int i) const {
    const int left = size - 8 * i;
    if (i < 0 || left <= 0) return 0;
    const auto whole = load_aligned<uint64_t>(static_cast<const uint8_t*>(bytes) + 8 * i);
    return left < 8 ? whole & ((uint64_t{1} << 8 * left) - 1) : whole;
  }

  const void* bytes;
  int size;
};

// The padded SHAKE256 state after first ‖ second.
GPUSIGN_HD_COLD KeccakState absorb_both(HashInput first, HashInput second) {
  const int shift = first.size % 8 * 8;
  return shake256_absorb_words(first.size + second.size, [&](int i) {
    const int j = i - first.size / 8;
    return first.word(i) | second.word(j) << shift | second.word(j - 1) >> 1 >> (63 - shift);
  });
}

// Writes SHAKE256(first ‖ second) over `size` bytes of whole words.
GPUSIGN_HD_COLD void hash_both(HashInput first, HashInput second, void* out, int size) {
  KeccakState state = absorb_both(first, second);
  for (int at = 0; at < size; at += 8 * kShake256Words) {
    keccak_permute(state);
    GPUSIGN_UNROLL_ON_DEVICE
    for (int i = 0; i < kShake256Words; ++i) {
      if (at + 8 * i < size) store_aligned(static_cast<uint8_t*>(out) + at + 8 * i, state[i]);
    }
  }
}

// M = SHAKE256(message ‖ hpub) (Algorithm 15, step 3; Algorithm 20, step 10).
template <class P>
GPUSIGN_HD MessageHash hash_message(const Task& task, const Hpub<P>& hpub) {
  if (task.digested) return load_aligned<MessageHash>(task.message);
  MessageHash hash;
  hash_both({task.message, task.message_size}, {&hpub, sizeof hpub}, &hash, sizeof hash);
  return hash;
}

// (h0, h1) = SHAKE256(M ‖ salt) (Algorithm 15, step 7; Algorithm 20, step 11). Both `salt` and
// `target` are 8-aligned.
template <class P>
GPUSIGN_HD void hash_to_target(const MessageHash& message, const void* salt, Target<P>& target) {
  hash_both({&message, sizeof message}, {salt, P::kSaltBytes}, &target, sizeof target);
}

// The instances of SHAKE256x4, from which keys and samples come. Each absorbs the same string and
// then its own number, as a byte.
inline constexpr int kInstances = 4;

// Regeneratefg (Algorithm 12): one instance's quarter of f ‖ g, as put(index, coefficient). The
// instances take turns to give a word, and a coefficient counts the ones in a group of its bits.
template <class P, class Put>
GPUSIGN_HD void regenerate_fg(const KgSeed<P>& seed, int instance, const Put& put) {
  constexpr int kCoins = P::kCoinsInCoefficient;
  constexpr int kInWord = 64 / kCoins;
  const auto number = static_cast<uint64_t>(instance);
  Words<2 * P::kDegree / kInWord / kInstances> words;
  hash_both({&seed, sizeof seed}, {&number, 1}, &words, sizeof words);
  GPUSIGN_UNROLL(1)
  for (int i = 0; i < int{sizeof words / 8}; ++i) {
    uint64_t ones = words[i] - (words[i] >> 1 & 0x5555555555555555);
    ones = (ones & 0x3333333333333333) + (ones >> 2 & 0x3333333333333333);
    ones = (ones + (ones >> 4)) & 0x0f0f0f0f0f0f0f0f;  // in each byte
    if (kCoins == 16) ones += ones >> 8;
    GPUSIGN_UNROLL(1)
    for (int k = 0; k < kInWord; ++k) {
      put((kInstances * i + instance) * kInWord + k,
          static_cast<int32_t>(ones >> k * kCoins & 0xff) - kCoins / 2);
    }
  }
}

}  // namespace gpusign::hawk
