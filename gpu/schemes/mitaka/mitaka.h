#pragma once

#include "gpu/api/algorithm.h"

namespace gpusign::mitaka {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::mitaka
