#include "formats/json/safe_string.h"

#include <array>

#include "formats/json/string.h"
#include "formats/text/encoding.h"

namespace gpusign {
namespace {

// `character` is one valid UTF-8 sequence.
char32_t code_point_of(Bytes character) {
  if (character.size() == 1) return character.front();
  char32_t c = character.front() & (0x7fU >> character.size());
  for (const uint8_t byte : character.subspan(1)) c = c << 6 | (byte & 0x3fU);
  return c;
}

void append_character(std::string& out, std::string_view character) {
  const char32_t c = code_point_of(as_bytes(character));
  if (c == '\n') {
    out += "\\n";
  } else if (disturbs_terminal(c)) {  // All of them are below U+10000.
    out += "\\u" + to_hex(std::array{static_cast<uint8_t>(c >> 8), static_cast<uint8_t>(c)});
  } else {
    if (c == '"' || c == '\\') out += '\\';
    out += character;
  }
}

}  // namespace

void append_safe_string(std::string& out, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c < '\x7f' && c != '"' && c != '\\'; };
  const char* at = text.data();
  const char* end = at + text.size();
  out += '"';
  while (true) {
    const char* special = std::find_if_not(at, end, is_plain);
    out.append(at, special);
    if (special == end) break;
    const size_t length = utf8_length(special, end);
    append_character(out, length == 0 ? "\xef\xbf\xbd" : std::string_view(special, length));
    at = special + std::max<size_t>(length, 1);
  }
  out += '"';
}

void append_exact_member(std::string& out, std::string_view name, std::string_view text) {
  out.append("\"").append(name).append("\":");
  append_safe_string(out, text);
  if (is_utf8(text)) return;
  out.append(",\"").append(name).append("_hex\":\"").append(to_hex(as_bytes(text))).append("\"");
}

}  // namespace gpusign
