// PEM (RFC 7468): labelled base64 blocks among other text.
#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>

#include "formats/encoding.h"
#include "gpu/secret.h"

namespace gpusign::pem {

// The message never quotes the input, which may be secret.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Points into the text that it was found in.
struct Block {
  std::string_view label;
  std::string_view body;
};

// Takes the next block, and whatever precedes it, from the front of `text`. Nothing if no block
// begins; Error if one begins and does not end.
std::optional<Block> take_block(std::string_view& text);

// White space may be anywhere in the body.
SecretBytes decode(const Block& block);

// Lines of 64 characters, each ending in LF.
SecretBytes encode(std::string_view label, Bytes content);

}  // namespace gpusign::pem
