#include "cli/terminal/diagnostics.h"

#include <algorithm>
#include <array>
#include <bit>
#include <system_error>

#include "cli/terminal/misplaced_keys.h"
#include "cli/terminal/status_line.h"
#include "formats/json/safe_string.h"
#include "formats/text/encoding.h"

namespace gpusign {
namespace {

// The size of the first character if it is valid UTF-8 and safe to show, else 0.
size_t safe_character_size(Bytes text) {
  const auto size = static_cast<size_t>(std::countl_one(text.front()));
  if (size == 0) return disturbs_terminal(text.front()) ? 0 : 1;
  if (size == 1 || size > 4 || size > text.size()) return 0;

  char32_t c = text.front() & (0x7fU >> size);
  for (const uint8_t byte : text.subspan(1, size - 1)) {
    if (byte >> 6 != 2) return 0;
    c = c << 6 | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const bool valid = c >= kSmallest[size] && c <= 0x10ffff && (c < 0xd800 || c > 0xdfff);
  return valid && !disturbs_terminal(c) ? size : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const size_t size = safe_character_size(as_bytes(text));
    if (size != 0) {
      shown += text.substr(0, size);
    } else {
      shown += "\\x" + to_hex(as_bytes(text).first(1));
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return shown;
}

void say(std::string_view message) {
  write_error_line("gpusign: " + printable(withhold_keys(message)) + '\n');
}

}  // namespace gpusign
