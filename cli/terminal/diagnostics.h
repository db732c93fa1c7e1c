// What is said on standard error.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace gpusign {

// Writes "gpusign: message" as one line, with control characters escaped. Thread-safe.
void say(std::string_view message);

// Users' text with control characters and broken UTF-8 escaped, safe for a terminal.
std::string printable(std::string_view text);

}  // namespace gpusign
