// Base64 in blocks of 48 bytes and 64 digits, as in a line of PEM, for each instruction set.
#pragma once

#include "formats/text/encoding.h"
#include "gpu/base/instruction_set.h"

namespace gpusign {

inline constexpr size_t kBase64BlockBytes = 48;
inline constexpr size_t kBase64BlockDigits = 64;

// Vector base64. Both functions take blocks from the front of their input while 64 bytes or more
// remain, and return the end of their output.
struct Base64Blocks {
  char* (*encode)(Bytes& bytes, char* out);
  // Stops before a block that is not all digits, and may skip white space between blocks. It may
  // write 64 bytes for a block, and `out` may be the text itself.
  uint8_t* (*decode)(std::string_view& text, uint8_t* out);
};

template <InstructionSet kSet>
Base64Blocks vector_base64_blocks();

}  // namespace gpusign
