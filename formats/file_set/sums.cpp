#include "formats/file_set/sums.h"

#include <algorithm>

namespace gpusign {
namespace {

std::optional<Digest> digest_of(std::string_view hex) {
  Digest digest{hex.size() == hex_size(32) ? HashKind::kSha256 : HashKind::kSha512};
  if (hex.size() != hex_size(digest.view().size())) return std::nullopt;
  std::vector<uint8_t> bytes(hex.size());
  if (!decode_hex(hex, bytes.data())) return std::nullopt;
  std::copy_n(bytes.begin(), digest.view().size(), digest.bytes.begin());
  return digest;
}

std::optional<std::string> unescaped(std::string_view name) {
  std::string plain;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] != '\\') {
      plain += name[at];
      continue;
    }
    const size_t escape = ++at < name.size() ? std::string_view("\\nr").find(name[at]) : 3;
    if (escape >= 3) return std::nullopt;
    plain += "\\\n\r"[escape];
  }
  return plain;
}

}  // namespace

std::optional<Sum> parse_sum(std::string_view line) {
  constexpr size_t kTagBytes = std::string_view("SHA256 (").size();
  constexpr std::string_view kEquals = ") = ";
  const bool has_escapes = line.starts_with('\\');
  if (has_escapes) line.remove_prefix(1);

  std::string_view name;
  std::optional<Digest> digest;
  if (line.starts_with("SHA256 (") || line.starts_with("SHA512 (")) {
    const size_t end = line.rfind(kEquals);
    if (end == std::string_view::npos) return std::nullopt;
    name = line.substr(kTagBytes, end - kTagBytes);
    digest = digest_of(line.substr(end + kEquals.size()));
    if (digest && !name_of(digest->hash).ends_with(line.substr(3, 3))) return std::nullopt;
  } else {
    const size_t end = std::min(line.find(' '), line.size());
    const std::string_view rest = line.substr(end);
    if (rest.starts_with("  ") || rest.starts_with(" *")) name = rest.substr(2);
    digest = digest_of(line.substr(0, end));
  }
  std::optional<std::string> plain = has_escapes ? unescaped(name) : std::string(name);
  if (!digest || !plain || plain->empty()) return std::nullopt;
  return Sum{std::move(*plain), *digest};
}

}  // namespace gpusign
