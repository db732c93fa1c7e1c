// Compares a tree with a list, once the list's seal has been found good.
#pragma once

#include <string>
#include <vector>

#include "cli/files/file_job.h"

namespace gpusign {

// The list is the job's one input. With no `paths`, all of it is checked, and its seal's roots are
// searched for added files.
void verify_list(FileJob& job, std::vector<std::string> paths, bool allow_added,
                 const std::string& root_name);

}  // namespace gpusign
