#pragma once

#include "gpu/api/algorithm.h"

namespace gpusign::falcon {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::falcon
