// Scheme::digest for Falcon and Mitaka: the host absorbs a long message into HashToPoint's sponge.
#pragma once

#include "gpu/kernel/scheme.h"
#include "gpu/schemes/falcon/attempt.h"

namespace gpusign::falcon {

inline bool digest(const DigestRequest& request, std::span<uint8_t, kMaxDigestBytes> out) {
  const Salt salt = request.operation == Operation::kSign ? draw_salt(request.coins)
                                                          : salt_of(request.signature.data());
  Shake256 sponge;
  sponge.absorb({reinterpret_cast<const uint8_t*>(salt.data()), kSaltBytes});
  if (!request.message.read([&](std::span<const uint8_t> part) { sponge.absorb(part); })) {
    return false;
  }
  static_assert(sizeof(Digest) <= kMaxDigestBytes);
  store_aligned(out.data(), Digest{sponge.padded_state(), salt});
  return true;
}

}  // namespace gpusign::falcon
