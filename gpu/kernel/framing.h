// Framing: how a task's message becomes M′ (FIPS 204, sections 5.2 and 5.4; FIPS 205 does the
// same). M′ is read as eight-byte words by the thread that hashes it, and never stored.
#pragma once

#include "gpu/kernel/kernel.h"

namespace gpusign {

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

// The length of M′ = mode ‖ |ctx| ‖ ctx ‖ message, where the mode byte is 1 for a pre-hash.
GPUSIGN_HD int framed_size(const Task& task) { return 2 + task.context_size + task.message_size; }

// Word i of M′, with zeros past its end.
GPUSIGN_HD uint64_t framed_word(const Task& task, int i) {
  const uint64_t header = task.context_size << 8 | int{task.prehashed};
  return (i == 0 ? header : 0) | word_at(task.context, task.context_size, 8 * i - 2) |
         word_at(task.message, task.message_size, 8 * i - 2 - task.context_size);
}

}  // namespace gpusign
