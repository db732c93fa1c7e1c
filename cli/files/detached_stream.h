// One message and one file of its raw signature, neither of which need lie in a tree.
#pragma once

#include "cli/files/file_job.h"

namespace gpusign {

// The message is the job's first input, which is a regular file or is held as one.

// The signature is the job's output.
void sign_stream(FileJob& job);

// The signature is its second input.
void verify_stream(FileJob& job);

}  // namespace gpusign
