// The hashing of a message by one thread, with whichever SHA-2 function its method names.
#pragma once

#include "gpu/api/classical.h"
#include "gpu/kernel/kernel.h"
#include "gpu/math/sha2_message.h"

namespace gpusign::classical {

// A hash in its first digest_bytes().
struct alignas(8) Digest : std::array<uint8_t, 64> {};

GPUSIGN_HD void sha2_of(Sha2Kind hash, const uint8_t* bytes, int size, Digest& out) {
  if (hash <= Sha2Kind::kSha256) {
    sha2_of_message(sha2_initial_state<uint32_t>(hash == Sha2Kind::kSha224), bytes, size,
                    out.data());
  } else {
    sha2_of_message(sha2_initial_state<uint64_t>(hash == Sha2Kind::kSha384), bytes, size,
                    out.data());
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
