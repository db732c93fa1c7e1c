// SHA-256 or SHA-512 of many public messages on one core, each in a vector lane of its own. They
// may have any lengths: a lane that finishes takes the next.
#pragma once

#include "gpu/text/encoding.h"

namespace gpusign {

// A message, and where its digest goes. That has the size of SHA-256's or of SHA-512's.
struct HashJob {
  Bytes message;
  std::span<uint8_t> digest;
};

// It reorders the jobs.
void hash_each(std::span<HashJob> jobs);

// Messages that come in parts. Each has one of a few slots while it is hashed.
class HashFeed {
 public:
  struct Part {
    Bytes bytes;  // A multiple of 128, unless it is the last. They last until the slot's next call.
    bool is_last;
  };

  virtual ~HashFeed() = default;
  // Gives the slot the next message. False if there is none.
  virtual bool begin(int slot) = 0;
  virtual Part read(int slot) = 0;
  virtual void end(int slot, Bytes digest) = 0;
};

inline constexpr int kSha512Slots = 8;
// It uses so many of those slots.
void sha512_each(HashFeed& feed, int slots);

}  // namespace gpusign
