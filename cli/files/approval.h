// Adds one more key's seal to a list.
#pragma once

#include "cli/files/file_job.h"

namespace gpusign {

// The list is the job's one input. It is written out again with the new seal, but only if the tree
// is all that it says. With `searches_all`, no file of the root may be added, whatever the seal's
// roots. The list must have the `serial`, if one is given.
void add_seal(FileJob& job, bool searches_all, std::optional<uint64_t> serial,
              const std::string& root_name);

}  // namespace gpusign
