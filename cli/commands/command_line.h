#pragma once

#include "cli/system/errors.h"

namespace gpusign {

// Parses the command line and runs the command that it names. Bad usage throws UsageError.
Exit run_command_line(int argc, const char* const* argv);

}  // namespace gpusign
