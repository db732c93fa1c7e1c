#include "cli/terminal/misplaced_keys.h"

#include "gpu/base/ascii.h"

namespace gpusign {
namespace {

constexpr size_t kShortestKeyBytes = 64;
constexpr std::string_view kPrivateLabel = "PRIVATE KEY-----";

// A long path may keep to the same alphabet, but has fewer capitals than base64's two in five.
bool looks_like_key(std::string_view run) {
  if (std::ranges::none_of(run, is_digit)) return false;
  if (std::ranges::all_of(run, is_hex)) return run.size() >= 2 * kShortestKeyBytes;
  const auto capitals = static_cast<size_t>(std::ranges::count_if(run, is_upper));
  return 3 * run.size() >= 4 * kShortestKeyBytes && 6 * capitals >= run.size();
}

// From the end of the opening line's label to the end of the closing line's, or else of the text.
size_t pem_body_size(std::string_view text) {
  const size_t label = text.find(kPrivateLabel);
  return label == std::string_view::npos ? text.size() : label + kPrivateLabel.size();
}

// Whether `text` ends with the line that opens a private key.
bool opens_private_pem(std::string_view text) {
  if (!text.ends_with(kPrivateLabel)) return false;
  text.remove_suffix(kPrivateLabel.size());
  return text.substr(text.rfind('-') + 1).starts_with("BEGIN ");
}

// Whether `text` ends where the value of a JWK's "priv" is to begin, perhaps within a JSON string.
bool opens_jwk_seed(std::string_view text) {
  if (!text.ends_with(':')) return false;
  text = text.substr(0, text.find_last_not_of(": \t\r\n") + 1);
  return text.ends_with(R"("priv")") || text.ends_with(R"("priv\")");
}

}  // namespace

std::string withhold_keys(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const size_t run = std::ranges::find_if_not(text, is_base64) - text.begin();
    const std::string_view piece = text.substr(0, std::max<size_t>(run, 1));
    text.remove_prefix(piece.size());
    shown += looks_like_key(piece) ? "(withheld: it looks like a key)" : piece;
    if (opens_private_pem(shown)) {
      shown += " (withheld)";
      text.remove_prefix(pem_body_size(text));
    } else if (opens_jwk_seed(shown)) {
      shown += " (withheld)";
      text.remove_prefix(std::min(text.find_first_of(",}"), text.size()));
    }
  }
  return shown;
}

}  // namespace gpusign
