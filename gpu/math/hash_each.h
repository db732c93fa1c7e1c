// SHA-256 or SHA-512 of many public messages, each in a vector lane of its own.
#pragma once

#include <span>

#include "gpu/math/sha2.h"

namespace gpusign {

// A message, and where its digest goes. That has the size of SHA-256's or of SHA-512's.
struct HashJob {
  std::span<const uint8_t> message;
  std::span<uint8_t> digest;
};

// The messages may have any lengths: a lane that finishes takes the next. It reorders the jobs.
void hash_each(std::span<HashJob> jobs);

}  // namespace gpusign
