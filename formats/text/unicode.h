// UTF-8 and UTF-16, through utfcpp.
#pragma once

#include <utf8/unchecked.h>

#include <algorithm>
#include <string_view>

#include "gpu/text/simd.h"

namespace gpusign {

// The byte-order mark, U+FEFF, in each encoding.
inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
inline constexpr std::string_view kUtf16BigMark = "\xfe\xff";
inline constexpr std::string_view kUtf16LittleMark = "\xff\xfe";

// Whether a string or a Source begins with a byte-order mark of UTF-16.
bool has_utf16_mark(auto&& text) {
  return text.starts_with(kUtf16BigMark) || text.starts_with(kUtf16LittleMark);
}

// The size of the first character of `text`, which is not empty; 0 if that is not UTF-8.
inline size_t utf8_size(std::string_view text) {
  text = text.substr(0, std::max(std::countl_one(static_cast<uint8_t>(text.front())), 1));
  return utf8::is_valid(text.begin(), text.end()) ? text.size() : 0;
}

bool is_utf8(std::string_view text);

// Whether a UTF-8 character is a control, or a mark that breaks a line or reorders text.
bool disturbs_terminal(std::string_view character);

constexpr bool is_high_surrogate(char32_t unit) { return unit >= 0xd800 && unit < 0xdc00; }
constexpr bool is_low_surrogate(char32_t unit) { return unit >= 0xdc00 && unit < 0xe000; }

// Converts UTF-16 from the front of `text`, leaving only an unfinished character. `out` has room
// for twice its size, and its end is returned. A lone surrogate gives bytes that are not UTF-8.
char* utf16_to_utf8(std::string_view& text, bool big_endian, char* out);

}  // namespace gpusign
