// A list of file names, as find(1) prints it.
#pragma once

#include <functional>
#include <string_view>

namespace gpusign {

// Hands `take` each name that is not empty. Names end with a zero byte, and are then exact; or with
// a newline, and then CRLF and a byte-order mark are allowed. zstd is recognised. Throws
// InputDamage.
void read_name_list(int fd, bool zero_terminated,
                    const std::function<void(std::string_view)>& take);

}  // namespace gpusign
