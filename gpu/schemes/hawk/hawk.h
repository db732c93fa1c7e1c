#pragma once

#include "gpu/algorithm.h"

namespace gpusign::hawk {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::hawk
