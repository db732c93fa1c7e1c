// Writes the signed list of a tree.
#pragma once

#include "cli/files/file_job.h"

namespace gpusign {

// Signs with the job's one key. A file that fails is counted, reported and left out.
void sign_list(FileJob& job, const PathSet& named, bool per_file);

}  // namespace gpusign
