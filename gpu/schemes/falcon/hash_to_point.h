// HashToPoint, one thread to a message. Its input is public, so it may branch.
#pragma once

#include "gpu/math/keccak.h"
#include "gpu/schemes/falcon/signature_codec.h"
#include "gpu/schemes/kernel.h"

namespace gpusign::falcon {

// Writes c = HashToPoint(salt ‖ message), with coefficients in [0, q). The digest of a long message
// is the sponge after that input.
template <class P>
GPUSIGN_HD void hash_to_point(const Salt& salt, const Task& task, ShortPolynomial<P>& point) {
  KeccakState sponge = task.digested ? load_aligned<KeccakState>(task.message)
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
