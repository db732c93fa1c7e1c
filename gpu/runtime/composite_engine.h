#pragma once

#include "gpu/api/engine.h"

namespace gpusign {

// An engine that splits each composite item into its halves, which `inner` takes like any others.
// A classical half that is to be signed, or that no kernel verifies, goes to libcrypto.
std::unique_ptr<Engine> with_composites(std::unique_ptr<Engine> inner, WorkerPool& pool);

}  // namespace gpusign
