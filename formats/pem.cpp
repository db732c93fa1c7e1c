#include "formats/pem.h"

#include <algorithm>
#include <string>

namespace gpusign::pem {
namespace {

constexpr std::string_view kBegin = "-----BEGIN ";
constexpr std::string_view kEnd = "-----END ";
constexpr std::string_view kDashes = "-----";
constexpr size_t kBytesPerLine = 48;
constexpr size_t kMaxLabelBytes = 64;

bool is_label(std::string_view text) {
  return text.size() <= kMaxLabelBytes &&
         std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

void append_boundary(SecretBytes& out, std::string_view opening, std::string_view label) {
  for (const std::string_view part : {opening, label, kDashes}) {
    out.insert(out.end(), part.begin(), part.end());
  }
  out.push_back('\n');
}

}  // namespace

std::optional<Block> take_block(std::string_view& text) {
  const size_t begin = text.find(kBegin);
  if (begin == std::string_view::npos) return std::nullopt;
  text.remove_prefix(begin + kBegin.size());

  const size_t label_size = text.find(kDashes);
  const std::string_view label = text.substr(0, label_size);
  if (label_size == std::string_view::npos || !is_label(label)) {
    throw Error("its BEGIN line is malformed");
  }
  text.remove_prefix(label_size + kDashes.size());

  const std::string closing = std::string(kEnd).append(label).append(kDashes);
  const size_t body_size = text.find(kEnd);
  if (body_size == std::string_view::npos || !text.substr(body_size).starts_with(closing)) {
    throw Error("it has no matching END line");
  }
  const Block block{label, text.substr(0, body_size)};
  text.remove_prefix(body_size + closing.size());
  return block;
}

SecretBytes decode(const Block& block) {
  SecretBytes digits;
  digits.reserve(block.body.size());
  for (const uint8_t byte : as_bytes(block.body)) {
    // Every base64 digit takes the same branch, so this tells only where the lines end.
    if (byte > ' ' || (byte != ' ' && (byte < '\t' || byte > '\r'))) digits.push_back(byte);
  }
  SecretBytes content(digits.size());
  const std::optional<size_t> size = decode_base64(as_text(digits), content.data());
  if (!size) throw Error("its base64 is malformed");
  content.resize(*size);
  return content;
}

SecretBytes encode(std::string_view label, Bytes content) {
  SecretBytes text;
  append_boundary(text, kBegin, label);
  while (!content.empty()) {
    const Bytes line = content.first(std::min(content.size(), kBytesPerLine));
    const size_t at = text.size();
    text.resize(at + base64_size(line.size()));
    encode_base64(line, reinterpret_cast<char*>(&text[at]));
    text.push_back('\n');
    content = content.subspan(line.size());
  }
  append_boundary(text, kEnd, label);
  return text;
}

}  // namespace gpusign::pem
