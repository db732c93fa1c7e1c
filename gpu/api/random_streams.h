#pragma once

#include <atomic>
#include <span>

#include "gpu/base/secret.h"
#include "gpu/math/chacha20.h"

namespace gpusign {

// Fills `out` from the operating system's generator, or throws EngineError.
void system_random(std::span<uint8_t> out);

// The source of every salt and sample: one secret for the run, and stream numbers that are each
// handed out once, whatever the batch, attempt or back end.
class RandomStreams {
 public:
  RandomStreams();
  // Streams from a fixed secret, for known-answer tests only: reuse of one gives away the key.
  explicit RandomStreams(const ChaChaKey& known_secret) { secret_.expose() = known_secret; }

  // Takes `count` consecutive streams, and returns the first one's number.
  uint64_t reserve(size_t count) { return next_.fetch_add(count); }
  [[nodiscard]] const ChaChaKey& expose() const { return secret_.expose(); }

 private:
  Secret<ChaChaKey> secret_;
  std::atomic<uint64_t> next_{0};
};

}  // namespace gpusign
