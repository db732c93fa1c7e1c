// The digits of hex and base64 (RFC 4648), with no branch or address that depends on them.
#pragma once

#include <cstdint>

namespace gpusign {

// All ones if low <= c <= high, else zero. The range spans less than 128.
constexpr uint8_t mask_within(uint8_t c, uint8_t low, uint8_t high) {
  return static_cast<int8_t>((low - 1 - c) & (c - high - 1)) >> 7;
}

constexpr char hex_digit(uint8_t value) {
  return static_cast<char>(value + '0' + (mask_within(value, 10, 15) & ('a' - '9' - 1)));
}

// Each term steps from one run of the alphabet to the next.
constexpr char base64_digit(uint8_t value) {
  return static_cast<char>(value + 'A' + (mask_within(value, 26, 63) & ('a' - 'Z' - 1)) -
                           (mask_within(value, 52, 63) & ('z' + 1 - '0')) -
                           (mask_within(value, 62, 63) & ('9' + 1 - '+')) +
                           (mask_within(value, 63, 63) & ('/' - '+' - 1)));
}

// These two take either case, or either alphabet, and give 255 for a character that is no digit.
constexpr uint8_t hex_value(uint8_t c) {
  const uint8_t letter = mask_within(c | 0x20, 'a', 'f');
  return static_cast<uint8_t>(((c & 15) + (letter & 9)) | ~(letter | mask_within(c, '0', '9')));
}

constexpr uint8_t base64_value(uint8_t c) {
  return static_cast<uint8_t>((mask_within(c, 'A', 'Z') & (c - 'A' + 1)) +
                              (mask_within(c, 'a', 'z') & (c - 'a' + 27)) +
                              (mask_within(c, '0', '9') & (c - '0' + 53)) +
                              ((mask_within(c, '+', '+') | mask_within(c, '-', '-')) & 63) +
                              ((mask_within(c, '/', '/') | mask_within(c, '_', '_')) & 64) - 1);
}

}  // namespace gpusign
