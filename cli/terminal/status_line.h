// Standard error, whose last line may show a passing status. Thread-safe.
#pragma once

#include <string_view>

namespace gpusign {

// Replaces the status by `text`, which is ASCII and fits the terminal. Empty erases it.
void show_status(std::string_view text);

// Erases the status, and writes `line` in its place.
void write_error_line(std::string_view line);

}  // namespace gpusign
