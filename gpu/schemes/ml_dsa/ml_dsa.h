#pragma once

#include "gpu/api/algorithm.h"

namespace gpusign::ml_dsa {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::ml_dsa
