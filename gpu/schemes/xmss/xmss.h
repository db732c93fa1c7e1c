#pragma once

#include "gpu/algorithm.h"

namespace gpusign::xmss {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::xmss
