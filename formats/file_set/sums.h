// The lines that sha256sum and sha512sum write.
#pragma once

#include "formats/file_set/file_set.h"

namespace gpusign {

struct Sum {
  std::string name;
  Digest digest;
};

// Takes "DIGEST  NAME", "DIGEST *NAME" and "SHA256 (NAME) = DIGEST". After a leading backslash,
// the name has escapes. Nothing if the line is none of these.
std::optional<Sum> parse_sum(std::string_view line);

}  // namespace gpusign
