#include "formats/asn1/pem.h"

#include <algorithm>
#include <string>

namespace gpusign::pem {
namespace {

constexpr size_t kBytesPerLine = 48;

void append_boundary(SecretBytes& out, std::string_view opening, std::string_view label) {
  for (const std::string_view part : {opening, label, kDashes}) {
    out.insert(out.end(), part.begin(), part.end());
  }
  out.push_back('\n');
}

}  // namespace

// Both end in a space, of which PEM has far fewer than dashes.
size_t find_marker(std::string_view text, std::string_view marker, size_t from) {
  const size_t before = marker.size() - 1;
  size_t space = text.find(' ', from + before);
  while (space != std::string_view::npos && !text.substr(space - before).starts_with(marker)) {
    space = text.find(' ', space + 1);
  }
  return space != std::string_view::npos ? space - before : space;
}

std::optional<std::string_view> take_label(std::string_view& text) {
  const size_t size = text.substr(0, kMaxLabelBytes + kDashes.size()).find(kDashes);
  if (size == std::string_view::npos) return std::nullopt;
  const std::string_view label = text.substr(0, size);
  if (std::any_of(label.begin(), label.end(), [](char c) { return c < ' ' || c > '~'; })) {
    return std::nullopt;
  }
  text.remove_prefix(size + kDashes.size());
  return label;
}

std::optional<Block> take_block(std::string_view& text) {
  const size_t begin = find_marker(text, kBegin);
  if (begin == std::string_view::npos) return std::nullopt;
  text.remove_prefix(begin + kBegin.size());

  const std::optional<std::string_view> label = take_label(text);
  if (!label) throw Error("its BEGIN line is malformed");

  const Block block{*label, text.substr(0, find_marker(text, kEnd))};
  text.remove_prefix(std::min(block.body.size() + kEnd.size(), text.size()));
  if (take_label(text) != label) throw Error("it has no matching END line");
  return block;
}

SecretBytes decode(const Block& block) {
  SecretBytes content(block.body.size());
  const std::optional<size_t> size = decode_base64_lines(block.body, content.data());
  if (!size) throw Error(why_undecodable(block.body));
  content.resize(*size);
  return content;
}

const char* why_undecodable(std::string_view body) {
  return body.find('\\') == std::string_view::npos
             ? "its base64 is malformed"
             : "its base64 has backslash escapes, as in a JSON string; undo them first";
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
