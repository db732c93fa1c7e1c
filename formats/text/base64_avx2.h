// The bulk of a base64 text, 32 digits at a time, on processors that have AVX2. Each function takes
// what it has done from the front of its input, and does nothing on other processors.
#pragma once

#include "formats/text/encoding.h"

namespace gpusign {

// Every base64 digit takes the same branch.
inline bool is_white_space(uint8_t byte) {
  return byte <= ' ' && (byte == ' ' || (byte >= '\t' && byte <= '\r'));
}

// Returns the end of what it wrote.
char* encode_base64_bulk(Bytes& bytes, char* out);

// Moves `out`, which may be the text itself, past what it wrote. False if some digit was none.
bool decode_base64_bulk(std::string_view& text, uint8_t*& out);

// Runs of 64 digits, as PEM has them, up to the first that is anything else.
uint8_t* decode_base64_whole_lines(std::string_view& text, uint8_t* out);

}  // namespace gpusign
