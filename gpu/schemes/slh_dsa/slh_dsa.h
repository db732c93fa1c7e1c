#pragma once

#include "gpu/algorithm.h"

namespace gpusign::slh_dsa {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::slh_dsa
