// Hex and base64. Secret keys pass through these, so no branch or address depends on the data.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpusign {

using Bytes = std::span<const uint8_t>;

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

constexpr size_t hex_size(size_t bytes) { return 2 * bytes; }
constexpr size_t base64_size(size_t bytes) { return (bytes + 2) / 3 * 4; }

// Lower case; standard alphabet with padding. Each returns the end of what it wrote.
char* encode_hex(Bytes bytes, char* out);
char* encode_base64(Bytes bytes, char* out);
std::string to_hex(Bytes bytes);

// Either case; either alphabet, padded or not. `out` has room for text.size() bytes. Each returns
// how many bytes it wrote, or nothing for malformed text. `out` may be the text itself.
std::optional<size_t> decode_hex(std::string_view text, uint8_t* out);
std::optional<size_t> decode_base64(std::string_view text, uint8_t* out);

// The same with white space anywhere, and `out` apart from the text. Its branches tell only where
// the white space is.
std::optional<size_t> decode_base64_lines(std::string_view text, uint8_t* out);

// ASCII letters only, whatever the locale.
inline char lower_case(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = lower_case(c);
  return lower;
}

}  // namespace gpusign
