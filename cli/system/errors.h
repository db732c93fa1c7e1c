// Exit statuses, and the exception for a fault of the user's.
#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace gpusign {

// The highest that applies wins.
enum class Exit : int { kOk = 0, kInvalid = 1, kBadInput = 2, kSystem = 3 };

// Bad usage or input: exit 2. Any other exception that reaches main is a system failure: exit 3.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// strerror, thread-safe.
inline std::string describe_errno(int error) { return std::generic_category().message(error); }

}  // namespace gpusign
