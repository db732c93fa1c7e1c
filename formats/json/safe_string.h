// JSON for text that someone else chose, such as a file's name. It is safe to show on a terminal.
#pragma once

#include <string>
#include <string_view>

namespace gpusign {

// Controls, and the marks that break a line or reorder the text around them.
constexpr bool disturbs_terminal(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x061c || c == 0x200e || c == 0x200f ||
         (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

// Appends a JSON string with those characters escaped. A byte that is not UTF-8 becomes U+FFFD.
void append_safe_string(std::string& out, std::string_view text);

// Appends "NAME":"text". If that loses a byte, ,"NAME_hex":"…" follows with all of them.
void append_exact_member(std::string& out, std::string_view name, std::string_view text);

}  // namespace gpusign
