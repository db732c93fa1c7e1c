// Sums up something that all shards of a job must have in common.
#pragma once

#include "cli/files/hasher.h"

namespace gpusign {

class JobDigest {
 public:
  void add(uint64_t number) {
    const uint64_t big_endian = __builtin_bswap64(number);
    hasher_.update({reinterpret_cast<const uint8_t*>(&big_endian), sizeof big_endian});
  }
  void add(std::string_view bytes) {
    add(bytes.size());
    add_unframed(bytes);
  }
  // Adds bytes without their length, since a stream may arrive in any pieces.
  void add_unframed(std::string_view bytes) { hasher_.update(as_bytes(bytes)); }

  // The digest. It can be taken only once.
  std::string hex() { return to_hex(hasher_.finish().view()); }

 private:
  Hasher hasher_{HashKind::kSha256};
};

}  // namespace gpusign
