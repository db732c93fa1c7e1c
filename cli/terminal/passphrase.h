// Where passphrases come from: a file, a descriptor or the terminal, never the command line.
#pragma once

#include <optional>
#include <string>

#include "gpu/base/secret.h"

namespace gpusign {

// Both functions throw UsageError for a line that cannot be read or is too long.

// The first line, without its line feed. Nothing after that is consumed. `name` is for errors.
SecretBytes read_passphrase(int fd, const std::string& name);

// Asks on the controlling terminal, with echo off. Nothing if there is none. One caller at a time.
std::optional<SecretBytes> ask_passphrase(const std::string& prompt);

}  // namespace gpusign
