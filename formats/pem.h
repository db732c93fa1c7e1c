// PEM (RFC 7468): labelled base64 blocks among other text.
#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>

#include "formats/encoding.h"
#include "gpu/secret.h"

namespace gpusign::pem {

inline constexpr std::string_view kBegin = "-----BEGIN ";
inline constexpr std::string_view kEnd = "-----END ";
inline constexpr std::string_view kDashes = "-----";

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

// Takes the label and dashes that follow kBegin or kEnd from the front of `text`, if they are
// there.
std::optional<std::string_view> take_label(std::string_view& text);

// Takes the next block, and whatever precedes it, from the front of `text`. Nothing if no block
// begins; Error if one begins and does not end.
std::optional<Block> take_block(std::string_view& text);

// White space may be anywhere in the body.
SecretBytes decode(const Block& block);

// Lines of 64 characters, each ending in LF.
SecretBytes encode(std::string_view label, Bytes content);

}  // namespace gpusign::pem
