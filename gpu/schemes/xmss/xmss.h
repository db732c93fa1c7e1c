#pragma once

#include "gpu/api/algorithm.h"

namespace gpusign::xmss {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::xmss
