// Falcon's Keygen (Algorithm 4), on the host. Its running time depends on the key.
#pragma once

#include <span>

#include "gpu/base/secret.h"

namespace gpusign::falcon {

// The encoded secret key that `seed` determines. P is Falcon512 or Falcon1024.
template <class P>
SecretBytes generate_secret_key(std::span<const uint8_t> seed);

}  // namespace gpusign::falcon
