// Runs a signing routine with no engine around it, so that a test can alter the expanded key or
// supply the randomness.
#pragma once

#include "tests/support/batches.h"
#include "tests/support/falcon_replay.h"
#include "tests/support/targets.h"

namespace gpusign::test {

ReplayKernels replay_kernels(Target target);

class DirectSigner {
 public:
  struct Attempt {
    Result result;
    ByteString signature;  // For a failed attempt, the whole room, which was zero before.
  };

  DirectSigner(Device& device, const Routine& routine, const Algorithm& algorithm,
               Bytes secret_key);

  DeviceArray& expanded_key() { return key_; }

  // `count` attempts at one message, on streams 0 … count - 1 of `secret`.
  std::vector<Attempt> sign(Bytes message, uint32_t count, std::span<const std::byte> secret,
                            Framing framing = Framing::kPure, Bytes context = {});

 private:
  Device& device_;
  Routine routine_;
  const Algorithm& algorithm_;
  DeviceArray key_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace gpusign::test
