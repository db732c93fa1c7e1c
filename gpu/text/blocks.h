// The inner loops over long text, in blocks of 64 characters, for each instruction set.
#pragma once

#include "gpu/base/instruction_set.h"
#include "gpu/text/encoding.h"

namespace gpusign {

inline constexpr size_t kBlockCharacters = 64;  // As in a line of PEM.
inline constexpr size_t kBase64BlockBytes = 48;

// Each function takes blocks from the front of its input while 64 bytes or more remain, and leaves
// the rest to its caller. With no vector set, the last three take nothing. A decoder's `out` may be
// the text itself.
struct TextBlocks {
  // These return the end of their output. The decoder stops before a block that is not all digits,
  // may skip white space between blocks, and may write 64 bytes for one.
  char* (*encode_base64)(Bytes& bytes, char* out);
  uint8_t* (*decode_base64)(std::string_view& text, uint8_t* out);
  // False if it took anything but digits.
  bool (*decode_hex)(std::string_view& text, uint8_t* out);
  // How many bytes it passed before a quote, a backslash or one that is not printable ASCII.
  size_t (*count_plain)(std::string_view text);
  size_t (*count_line_feeds)(std::string_view& text);
};

// Those of the instruction set in use.
const TextBlocks& text_blocks();

template <InstructionSet kSet>
TextBlocks vector_text_blocks();

}  // namespace gpusign
