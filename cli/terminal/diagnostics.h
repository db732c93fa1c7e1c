// Exit statuses, and what is said on standard error.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace gpusign {

// The highest that applies wins.
enum class Exit : int { kOk = 0, kInvalid = 1, kBadInput = 2, kSystem = 3 };

// Bad usage or input: exit 2. Any other exception that reaches main is a system failure: exit 3.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Writes "gpusign: message" as one line, with control characters escaped. Thread-safe.
void say(std::string_view message);

// Users' text with control characters and broken UTF-8 escaped, safe for a terminal.
std::string printable(std::string_view text);

// strerror, thread-safe.
std::string describe_errno(int error);

}  // namespace gpusign
