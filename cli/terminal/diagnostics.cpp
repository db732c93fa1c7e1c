#include "cli/terminal/diagnostics.h"

#include <system_error>

#include "cli/terminal/misplaced_keys.h"
#include "cli/terminal/status_line.h"
#include "formats/text/unicode.h"
#include "gpu/text/encoding.h"

namespace gpusign {

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, utf8_size(text));
    const bool safe = !character.empty() && !disturbs_terminal(character);
    shown += safe ? std::string(character) : "\\x" + to_hex(as_bytes(text).first(1));
    text.remove_prefix(safe ? character.size() : 1);
  }
  return shown;
}

void say(std::string_view message) {
  write_error_line("gpusign: " + printable(withhold_keys(message)) + '\n');
}

}  // namespace gpusign
