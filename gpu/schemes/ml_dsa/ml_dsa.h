#pragma once

#include "gpu/algorithm.h"

namespace gpusign::ml_dsa {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::ml_dsa
