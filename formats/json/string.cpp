#include "formats/json/string.h"

#include <array>
#include <charconv>

namespace gpusign {
namespace {

// The short escapes, and the characters that they stand for.
constexpr std::string_view kEscapeLetters = "\"\\bfnrt/";
constexpr std::string_view kEscapedCharacters = "\"\\\b\f\n\r\t/";

constexpr size_t kUnitEscapeLength = 6;

// The UTF-16 code unit of a \uXXXX escape.
std::optional<uint16_t> escaped_unit(const char* at, const char* end) {
  if (static_cast<size_t>(end - at) < kUnitEscapeLength || at[0] != '\\' || at[1] != 'u') {
    return std::nullopt;
  }
  uint16_t unit = 0;
  const char* last = at + kUnitEscapeLength;
  if (std::from_chars(at + 2, last, unit, 16).ptr != last) return std::nullopt;
  return unit;
}

}  // namespace

size_t escape_length(const char* at, const char* end) {
  if (end - at >= 2 && kEscapeLetters.find(at[1]) != std::string_view::npos) return 2;
  return escaped_unit(at, end) ? kUnitEscapeLength : 0;
}

std::optional<size_t> unescape(std::string_view inside, char* out, LoneSurrogate lone) {
  const char* const first = out;
  const char* at = inside.data();
  const char* end = at + inside.size();
  while (at != end) {
    const auto* escape = static_cast<const char*>(std::memchr(at, '\\', end - at));
    out = std::copy(at, escape != nullptr ? escape : end, out);
    if (escape == nullptr) break;
    const size_t length = escape_length(escape, end);
    if (length == 0) return std::nullopt;
    at = escape + length;
    const std::optional<uint16_t> unit = escaped_unit(escape, end);
    if (!unit) {
      *out++ = kEscapedCharacters[kEscapeLetters.find(escape[1])];
      continue;
    }
    const std::array pair = {*unit, escaped_unit(at, end).value_or(0)};
    if (is_high_surrogate(pair[0]) && is_low_surrogate(pair[1])) {
      out = utf8::unchecked::utf16to8(pair.begin(), pair.end(), out);
      at += kUnitEscapeLength;
      continue;
    }
    const bool surrogate = is_high_surrogate(*unit) || is_low_surrogate(*unit);
    if (surrogate && lone == LoneSurrogate::kRefuse) return std::nullopt;
    out = utf8::unchecked::append(*unit, out);
  }
  return out - first;
}

std::string escape_of(std::string_view character, Escapes escapes) {
  const uint32_t c = utf8::unchecked::peek_next(character.begin());
  const size_t letter = kEscapedCharacters.find(character.front());
  const bool may_be_short = escapes == Escapes::kRequired || c >= ' ' || c == '\n';
  if (letter != std::string_view::npos && may_be_short) return {'\\', kEscapeLetters[letter]};
  return "\\u" + to_hex(std::array{static_cast<uint8_t>(c >> 8), static_cast<uint8_t>(c)});
}

}  // namespace gpusign
