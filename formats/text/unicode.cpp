#include "formats/text/unicode.h"

#include <array>

namespace gpusign {

bool is_utf8(std::string_view text) {
  for (size_t size = 0; !text.empty(); text.remove_prefix(size)) {
    size = 16;
    if (text.size() >= size && !any_lane(load_unaligned<I8x16>(text.data()) < 0)) continue;
    size = static_cast<int8_t>(text.front()) >= 0 ? 1 : utf8_size(text);
    if (size == 0) return false;
  }
  return true;
}

bool disturbs_terminal(std::string_view character) {
  const char32_t c = utf8::unchecked::peek_next(character.begin());
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x061c || c == 0x200e || c == 0x200f ||
         (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char* utf16_to_utf8(std::string_view& text, bool big_endian, char* out) {
  const auto unit_at = [big_endian](const char* at) {
    const auto unit = load_unaligned<uint16_t>(at);
    return big_endian ? __builtin_bswap16(unit) : unit;
  };
  const char* at = text.begin();
  for (const char* const end = text.end(); end - at >= 2; at += 2) {
    const uint16_t unit = unit_at(at);
    if (is_high_surrogate(unit) && end - at < 4) break;
    if (is_high_surrogate(unit) && is_low_surrogate(unit_at(at + 2))) {
      at += 2;
      const std::array pair = {unit, unit_at(at)};
      out = utf8::unchecked::utf16to8(pair.begin(), pair.end(), out);
    } else {
      out = utf8::unchecked::append(unit, out);
    }
  }
  text = {at, text.end()};
  return out;
}

}  // namespace gpusign
