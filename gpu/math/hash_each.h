// SHA-256 or SHA-512 of many public messages, each in a vector lane of its own.
#pragma once

#include <span>

#include "gpu/math/sha2.h"

namespace gpusign {

// A message, and where its digest goes.
struct HashJob {
  std::span<const uint8_t> message;
  uint8_t* digest;
};

// The messages may have any lengths: a lane that finishes takes the next.
template <class Word>
void hash_each(std::span<const HashJob> jobs);

}  // namespace gpusign
