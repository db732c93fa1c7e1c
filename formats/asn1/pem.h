// PEM (RFC 7468): labelled base64 blocks among other text.
#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>

#include "gpu/base/secret.h"
#include "gpu/text/encoding.h"

namespace gpusign::pem {

inline constexpr std::string_view kBegin = "-----BEGIN ";
inline constexpr std::string_view kEnd = "-----END ";
inline constexpr std::string_view kDashes = "-----";
inline constexpr size_t kMaxLabelBytes = 64;

// Malformed PEM. The message never quotes the input, which may be secret.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A block's label and base64, as views of the text that it was found in.
struct Block {
  std::string_view label;
  std::string_view body;
};

// Where kBegin or kEnd first starts at or after `from`; npos if nowhere.
size_t find_marker(std::string_view text, std::string_view marker, size_t from = 0);

// Takes the label and dashes that follow kBegin or kEnd from the front of `text`, if they are
// there.
std::optional<std::string_view> take_label(std::string_view& text);

// Takes the next block, and whatever precedes it, from the front of `text`. Nothing if no block
// begins; Error if one begins and does not end.
std::optional<Block> take_block(std::string_view& text);

// Text outside the blocks that could be a block, or the remains of one.
struct Suspect {
  size_t offset;
  std::string_view what;  // It reads well after "it holds".
};
inline constexpr std::string_view kBinaryData = "binary data where PEM text should be";

// Searches `gap`, the text up to the next BEGIN marker; nothing if it may be skipped. White space
// at its start changes only the offset, so input may be cut after an END line.
std::optional<Suspect> find_suspect(std::string_view gap, bool ends_input);

// A block's content. White space may be anywhere in the body.
SecretBytes decode(const Block& block);
// The message for a body that is not base64.
const char* why_undecodable(std::string_view body);

// A whole block, in lines of 64 characters that end in LF.
SecretBytes encode(std::string_view label, Bytes content);

}  // namespace gpusign::pem
