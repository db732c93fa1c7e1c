// Adds one more key's seal to a list.
#pragma once

#include "cli/files/file_job.h"

namespace gpusign {

// The list is the job's one input. It is written out again with the new seal, but only if the tree
// is all that it says.
void add_seal(FileJob& job);

}  // namespace gpusign
