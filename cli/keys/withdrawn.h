// The warning that comes with any use of an algorithm that its authors have withdrawn.
#pragma once

#include "gpu/api/batch.h"

namespace gpusign {

// Warns once in a run, even a quiet one. Thread-safe.
void warn_if_withdrawn(const Algorithm& algorithm);
void warn_if_withdrawn(const Batch& batch);

}  // namespace gpusign
