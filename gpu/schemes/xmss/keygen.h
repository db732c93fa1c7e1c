#pragma once

#include <span>

#include "gpu/base/secret.h"

namespace gpusign::xmss {

// A sound key of which only one leaf can sign: the nodes beside that leaf's path are made up, so it
// costs a leaf and not a tree. Its signatures take the same work as any others.
SecretBytes generate_throwaway_key(int height, std::span<const uint8_t> seed);

}  // namespace gpusign::xmss
