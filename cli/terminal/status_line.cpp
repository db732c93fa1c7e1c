#include "cli/terminal/status_line.h"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "cli/system/descriptor.h"

namespace gpusign {
namespace {

std::mutex mutex;
size_t columns_shown = 0;

// Spaces do the erasing, so no escape sequence is needed. The cursor goes back, so that what
// another program writes covers the status.
std::string replace_status(std::string_view text) {
  std::string bytes(text);
  bytes.resize(std::max(text.size(), std::exchange(columns_shown, text.size())), ' ');
  return bytes.empty() ? bytes : bytes + '\r';
}

}  // namespace

// There is nowhere left to report a failure of these writes.
void show_status(std::string_view text) {
  const std::scoped_lock lock(mutex);
  std::ignore = write_fully(STDERR_FILENO, replace_status(text));
}

void write_error_line(std::string_view line) {
  const std::scoped_lock lock(mutex);
  std::ignore = write_fully(STDERR_FILENO, replace_status({}).append(line));
}

}  // namespace gpusign
