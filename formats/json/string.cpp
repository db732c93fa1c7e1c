#include "formats/json/string.h"

#include <array>
#include <charconv>

#include "formats/text/encoding.h"

namespace gpusign {
namespace {

// The short escapes, and the characters that they stand for.
constexpr std::string_view kEscapeLetters = "\"\\bfnrt/";
constexpr std::string_view kEscapedCharacters = "\"\\\b\f\n\r\t/";

constexpr size_t kUnitEscapeLength = 6;

// The UTF-16 code unit of a \uXXXX escape.
std::optional<uint32_t> escaped_unit(const char* at, const char* end) {
  if (static_cast<size_t>(end - at) < kUnitEscapeLength || at[0] != '\\' || at[1] != 'u') {
    return std::nullopt;
  }
  uint32_t unit = 0;
  const char* last = at + kUnitEscapeLength;
  if (std::from_chars(at + 2, last, unit, 16).ptr != last) return std::nullopt;
  return unit;
}

// Hands `emit` the parts of the JSON string for `text`.
template <class Emit>
void quote(std::string_view text, Emit emit) {
  const char* at = text.data();
  const char* end = at + text.size();
  emit("\"");
  while (true) {
    const char* special = skip_plain(at, end);
    emit({at, special});
    if (special == end) break;
    const size_t length = utf8_length(special, end);
    if (length == 0) {
      emit("\xef\xbf\xbd");
    } else if (length > 1) {
      emit({special, length});
    } else if (const size_t i = kEscapedCharacters.find(*special); i != std::string_view::npos) {
      emit("\\");
      emit(kEscapeLetters.substr(i, 1));
    } else {
      std::array<char, kUnitEscapeLength> escape = {'\\', 'u', '0', '0'};
      encode_hex(as_bytes({special, 1}), &escape[4]);
      emit({escape.data(), escape.size()});
    }
    at = special + std::max<size_t>(length, 1);
  }
  emit("\"");
}

}  // namespace

size_t utf8_length(const char* at, const char* end) {
  const auto lead = static_cast<uint8_t>(*at);
  const size_t length = std::countl_one(lead);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || static_cast<size_t>(end - at) < length) return 0;
  uint32_t code_point = lead & 0x7f >> length;
  for (size_t i = 1; i < length; ++i) {
    if ((at[i] & 0xc0) != 0x80) return 0;
    code_point = code_point << 6 | (at[i] & 0x3f);
  }
  static constexpr std::array<uint32_t, 5> kLeast = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = is_high_surrogate(code_point) || is_low_surrogate(code_point);
  return code_point < kLeast[length] || code_point > 0x10ffff || surrogate ? 0 : length;
}

size_t escape_length(const char* at, const char* end) {
  if (end - at >= 2 && kEscapeLetters.find(at[1]) != std::string_view::npos) return 2;
  return escaped_unit(at, end) ? kUnitEscapeLength : 0;
}

bool is_utf8(std::string_view text) {
  const char* begin = text.data();
  const char* end = begin + text.size();
  for (const char* at = skip_plain(begin, end); at != end;) {
    const size_t length = utf8_length(at, end);
    if (length == 0) return false;
    at = skip_plain(at + length, end);
  }
  return true;
}

char* encode_utf8(uint32_t code_point, char* out) {
  const int extra = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  static constexpr std::array<uint32_t, 4> kLead = {0, 0xc0, 0xe0, 0xf0};
  *out++ = static_cast<char>(kLead[extra] | code_point >> 6 * extra);
  for (int i = extra - 1; i >= 0; --i) {
    *out++ = static_cast<char>(0x80 | (code_point >> 6 * i & 0x3f));
  }
  return out;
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
    const std::optional<uint32_t> unit = escaped_unit(escape, end);
    if (!unit) {
      *out++ = kEscapedCharacters[kEscapeLetters.find(escape[1])];
      continue;
    }
    uint32_t code_point = *unit;
    const uint32_t next = escaped_unit(at, end).value_or(0);
    if (is_high_surrogate(code_point) && is_low_surrogate(next)) {
      code_point = join_surrogates(code_point, next);
      at += kUnitEscapeLength;
    }
    const bool surrogate = is_high_surrogate(code_point) || is_low_surrogate(code_point);
    if (surrogate && lone == LoneSurrogate::kRefuse) return std::nullopt;
    out = encode_utf8(code_point, out);
  }
  return out - first;
}

void append_quoted(Buffer& out, std::string_view text) {
  quote(text, [&](std::string_view part) { out.append(part); });
}

void append_json_string(std::string& out, std::string_view text) {
  quote(text, [&](std::string_view part) { out.append(part); });
}

size_t quoted_size(std::string_view text) {
  size_t size = 0;
  quote(text, [&](std::string_view part) { size += part.size(); });
  return size;
}

}  // namespace gpusign
