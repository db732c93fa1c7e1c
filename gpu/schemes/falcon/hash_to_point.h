// HashToPoint (Falcon, Algorithm 3), one thread to a message. Its input is public: it may branch.
#pragma once

#include "gpu/kernel/kernel.h"
#include "gpu/math/keccak.h"
#include "gpu/schemes/falcon/signature_codec.h"

namespace gpusign::falcon {

// What the kernels get in place of a long message: the sponge after salt ‖ message, and that salt.
struct Digest {
  KeccakState sponge;
  Salt salt;
};

// Whether `salt` can be used: false if the task's message was digested under another.
GPUSIGN_HD bool fits_salt(const Task& task, const Salt& salt) {
  if (!task.digested) return true;
  const Salt used = load_aligned<Salt>(task.message + offsetof(Digest, salt));
  uint64_t difference = 0;
  GPUSIGN_UNROLL(5)
  for (size_t i = 0; i < salt.size(); ++i) difference |= used[i] ^ salt[i];
  return difference == 0;
}

// Writes c = HashToPoint(salt ‖ message), with coefficients in [0, q).
template <class P>
GPUSIGN_HD void hash_to_point(const Salt& salt, const Task& task, ShortPolynomial<P>& point) {
  KeccakState sponge = task.digested ? load_aligned<Digest>(task.message).sponge
                                     : shake256_absorb(salt, task.message, task.message_size);
  uint64_t latest = 0;  // the last four coefficients
  for (int count = 0; count < P::kDegree;) {
    keccak_permute(sponge);
    GPUSIGN_UNROLL(68)
    for (int i = 0; i < 4 * kShake256Words; ++i) {
      const uint32_t pair = swap_bytes(static_cast<uint32_t>(sponge[i / 4] >> (i & 2) * 16));
      const uint32_t word = i % 2 == 0 ? pair >> 16 : pair & 0xffff;
      if (word < 5 * kQ) {
        latest = latest >> 16 | uint64_t{word % kQ} << 48;
        ++count;
        if (count % 4 == 0 && count <= P::kDegree) {
          store_aligned(point.quads.data() + (count / 4 - 1), latest);
        }
      }
    }
  }
}

}  // namespace gpusign::falcon
