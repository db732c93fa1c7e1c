// The inside of a JSON string: UTF-8 and escapes (RFC 8259, section 7).
#pragma once

#include <optional>
#include <string_view>

#include "formats/io/buffer.h"
#include "formats/text/simd.h"

namespace gpusign {

// The first quote, backslash, control character or byte outside ASCII; else `end`.
inline const char* skip_plain(const char* at, const char* end) {
  const auto special_at = [](const char* from) {
    const auto text = load_unaligned<I8x16>(from);
    return (text < ' ') | (text == '"') | (text == '\\');
  };
  for (int step = 1; end - at >= 16; at += 16, ++step) {
    // A string this long is likely a signature, so stride through it.
    while (step == 5 && end - at >= 80 &&
           !any_lane(special_at(at) | special_at(at + 16) | special_at(at + 32) |
                     special_at(at + 48))) {
      at += 64;
    }
    const I8x16 special = special_at(at);
    if (any_lane(special)) return at + first_lane(special);
  }
  while (at != end && static_cast<int8_t>(*at) >= ' ' && *at != '"' && *at != '\\') ++at;
  return at;
}

// The length of the character or escape that starts at `at`, which is before `end`; 0 if invalid.
size_t utf8_length(const char* at, const char* end);
size_t escape_length(const char* at, const char* end);

bool is_utf8(std::string_view text);

// Writes up to four bytes and returns their end.
char* encode_utf8(uint32_t code_point, char* out);

constexpr bool is_high_surrogate(uint32_t unit) { return unit >> 10 == 0xd800 >> 10; }
constexpr bool is_low_surrogate(uint32_t unit) { return unit >> 10 == 0xdc00 >> 10; }
constexpr uint32_t join_surrogates(uint32_t high, uint32_t low) {
  return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

// Half a surrogate pair has no UTF-8. A name that holds one need only be comparable.
enum class LoneSurrogate : uint8_t { kRefuse, kKeep };

// `inside` lacks its quotes, and `out` has room for as many bytes. Returns how many it wrote.
std::optional<size_t> unescape(std::string_view inside, char* out, LoneSurrogate lone);

// Appends a string, with its quotes. The archive format fixes this spelling.
void append_quoted(Buffer& out, std::string_view text);
void append_json_string(std::string& out, std::string_view text);
size_t quoted_size(std::string_view text);

}  // namespace gpusign
