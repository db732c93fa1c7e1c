#pragma once

#include "cli/terminal/diagnostics.h"

namespace gpusign {

// Parses the command line and runs the command that it names. Bad usage throws UsageError.
Exit run_command_line(int argc, const char* const* argv);

}  // namespace gpusign
