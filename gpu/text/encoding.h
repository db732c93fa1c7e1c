// Hex and base64. Secret keys pass through these, so no branch or address depends on the data.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "gpu/base/ascii.h"
#include "gpu/text/coding.h"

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

// Encoders, to lower-case hex and padded standard base64. Each returns the end of what it wrote.
char* encode_hex(Bytes bytes, char* out);
char* encode_base64(Bytes bytes, char* out);
std::string to_hex(Bytes bytes);

// Decoders, of hex in either case and base64 in either alphabet, padded or not. Each returns its
// size, or nothing for malformed text. `out` has text.size() bytes, and may be the text itself.
std::optional<size_t> decode_hex(std::string_view text, uint8_t* out);
std::optional<size_t> decode_base64(std::string_view text, uint8_t* out);

// Base64 less its padding, which tells only the length.
inline std::string_view without_padding(std::string_view text) {
  if (text.size() % 4 != 0 || !text.ends_with('=')) return text;
  return text.substr(0, text.size() - (text.ends_with("==") ? 2 : 1));
}

// Gives decoded_size() bytes, or false for malformed text. `out` has text.size() bytes.
bool decode(Coding coding, std::string_view text, uint8_t* out);

// Decodes base64 with white space anywhere. `out` is apart from the text. Its branches tell only
// where the white space is.
std::optional<size_t> decode_base64_lines(std::string_view text, uint8_t* out);

size_t count_line_feeds(std::string_view text);

}  // namespace gpusign
