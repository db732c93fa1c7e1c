// The kernel that hashes parts of the input's own text, one thread to a part.
#pragma once

#include "gpu/kernel/kernel.h"
#include "gpu/kernel/text_wave.h"
#include "gpu/math/sha2_message.h"

namespace gpusign {

struct HashText : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const HashWave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    const TextHash task = wave.tasks[index];
    const uint8_t* message = wave.text + task.message.offset;
    const auto size = static_cast<int>(task.message.size);
    uint8_t* digest = wave.out + task.digest.offset;
    if (task.digest.size == Sha256::kDigestBytes) {
      sha2_of_message(sha2_initial_state<uint32_t>(), message, size, digest);
    } else {
      sha2_of_message(sha2_initial_state<uint64_t>(), message, size, digest);
    }
  }
};

}  // namespace gpusign
