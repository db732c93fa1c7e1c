// Gives a verdict on each file of a list, or on the list itself.
#pragma once

#include "cli/files/list_comparer.h"

namespace gpusign {

// The list is the job's one input. With no `paths`, all of it is checked, and its seal's roots are
// searched for added files.
void verify_list(FileJob& job, std::vector<std::string> paths, Leniency leniency,
                 const std::string& root_name);

}  // namespace gpusign
