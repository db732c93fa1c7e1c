// What may stand between PEM blocks: words, numbers and hex dumps, and nothing that could hold a
// block. gpusign-certs(1) states the rule.
#include <algorithm>

#include "formats/asn1/pem.h"

namespace gpusign::pem {
namespace {

using Finding = std::optional<Suspect>;

// The base64 digits that suggest a block: a line of PEM. The shortest key has 68, a SHA-256 pin 44.
constexpr size_t kBlockDigits = 64;
// The most non-ASCII bytes with no space: 128 Chinese characters, twice the longest common name.
constexpr size_t kMaxNonAsciiBytes = 384;
// The most control characters in text. A name may have a stray one; any DER has more.
constexpr size_t kMaxControls = 4;

// A C0 control other than white space, a terminal's escape and the end-of-file mark of DOS.
bool is_control(uint8_t c) { return c < ' ' && (c < '\t' || c > '\r') && c != 0x1a && c != 0x1b; }

Finding find_binary(std::string_view text) {
  size_t non_ascii = 0;
  size_t controls = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<uint8_t>(text[at]);
    non_ascii = c == ' ' ? 0 : non_ascii + (c >> 7);
    controls += static_cast<size_t>(is_control(c));
    if (c != 0 && controls <= kMaxControls && non_ascii <= kMaxNonAsciiBytes) continue;
    const std::string_view next = text.substr(at, 8);
    const bool is_utf16 = next.size() == 8 && std::ranges::count(next, '\0') == 4 &&
                          (next[0] | next[2] | next[4] | next[6]) == 0;
    return Suspect{at, is_utf16 ? "UTF-16 text with no byte-order mark at the start of the file"
                                : kBinaryData};
  }
  return std::nullopt;
}

// Finds dashes misread as UTF-16: ASCII gives U+2D2D, and UTF-16 a byte out of step U+2D00.
Finding find_misread_dashes(std::string_view text) {
  const size_t at = std::min(text.find("\u2d2d\u2d2d"), text.find("\u2d00\u2d00\u2d00"));
  if (at == std::string_view::npos) return std::nullopt;
  return Suspect{at, "PEM in another encoding than the UTF-16 that the file begins with"};
}

// Whether a word has the statistics of base64. Two in five of its digits are capitals. As often, a
// digit meets a letter or a capital follows a small letter, which in names such as "GlobalRootG2"
// happens once in four or less.
bool looks_like_base64(std::string_view word) {
  const auto capitals = static_cast<size_t>(std::ranges::count_if(word, is_upper));
  if (word.size() >= kBlockDigits) {
    return 4 * capitals >= word.size() && !std::ranges::all_of(word, is_hex);
  }
  size_t changes = 0;
  for (size_t i = 1; i < word.size(); ++i) {
    changes += static_cast<size_t>(is_digit(word[i - 1]) != is_digit(word[i]) ||
                                   (is_lower(word[i - 1]) && is_upper(word[i])));
  }
  return 10 * changes >= 3 * word.size() && capitals != 0 && std::ranges::any_of(word, is_lower);
}

// Finds base64 by adding up the words that look like it, less the others. What lies between words
// is ignored, so no indentation, quoting, escape or line length hides a block.
Finding find_base64(std::string_view text) {
  size_t digits = 0;
  size_t start = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t at = text.size() - rest.size();
    if (digits == 0) start = at;
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_base64));
    rest.remove_prefix(word.size());
    const bool is_file_name = rest.starts_with('.') && word.size() < 2 * kBlockDigits;
    digits = !is_file_name && looks_like_base64(word) ? digits + word.size()
                                                      : digits - std::min(digits, word.size());
    // "MII" starts all DER from 256 bytes to 16 KiB, so it gives away one that is cut short.
    const bool starts_line = at == 0 || text[at - 1] == '\n';
    if (digits >= kBlockDigits || (word.starts_with("MII") && (starts_line || word.size() > 4))) {
      return Suspect{start, "base64 with no sound BEGIN and END lines around it"};
    }
    if (rest.starts_with('=')) digits = 0;  // Padding ends a value.
    if (!rest.empty()) rest.remove_prefix(1);
  }
  return std::nullopt;
}

// Finds a block written as numbers, however spaced. Only its first bytes count: dumps have hex too.
Finding find_hex(std::string_view text) {
  uint64_t digits = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = lower_case(text[at]);
    if (text.substr(at).starts_with("u00")) at += 2;
    if (!is_hex(c) || text.substr(at).starts_with("0x")) continue;
    digits = (digits << 4 & 0xffff'ffff'ffff) | (is_digit(c) ? c - '0' : c - 'a' + 10);
    if (digits == 0xa003'0201'0202 ||                       // A certificate's version.
        (digits & 0xffff'feff'f0ff) == 0x0201'0030'0006 ||  // A CRL's or a private key's.
        digits == 0x2d42'4547'494e ||                       // "-BEGIN",
        digits == 0x4566'6971'7378) {                       // and the same in decimal.
      return Suspect{at, "a certificate, CRL or key written as numbers"};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Suspect> find_suspect(std::string_view gap, bool ends_input) {
  if (const size_t end = gap.find(kEnd); end != std::string_view::npos) {
    return Suspect{end, "the end of a PEM block that has no BEGIN line"};
  }
  for (const auto find : {find_misread_dashes, find_binary, find_base64, find_hex}) {
    if (const Finding found = find(gap)) return found;
  }
  const size_t last_line = gap.rfind('\n') + 1;
  if (ends_input && last_line < gap.size() && kBegin.starts_with(gap.substr(last_line))) {
    return Suspect{last_line, "a BEGIN line that is cut short"};
  }
  return std::nullopt;
}

}  // namespace gpusign::pem
