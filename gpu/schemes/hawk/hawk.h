#pragma once

#include "gpu/api/algorithm.h"

namespace gpusign::hawk {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::hawk
