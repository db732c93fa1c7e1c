#pragma once

#include "gpu/api/algorithm.h"

namespace gpusign::slh_dsa {

void add_algorithms(std::vector<Algorithm>& list);

}  // namespace gpusign::slh_dsa
