// Why some input could not be read.
#pragma once

#include <cstdint>
#include <string>

namespace gpusign {

struct Fault {
  enum Kind : uint8_t { kMalformed, kTooLarge, kUnreadable };
  Kind kind = kMalformed;
  std::string detail;  // A clause with no file or line. It never quotes a value.
};

// Thrown by a source that can give no more. A reader turns it into a record with that fault.
struct InputDamage {
  Fault fault;
};

}  // namespace gpusign
