#include "formats/jose/token.h"

#include <charconv>

#include "formats/json/document.h"
#include "formats/json/string.h"
#include "formats/keys/jwk.h"
#include "formats/text/base64url.h"

namespace gpusign::jose {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

std::string read_string(const JsonDocument& header, const std::string& name) {
  if (!header[name].empty() && !header[name].starts_with('"')) {
    throw Error("the token's \"" + name + "\" is not a string");
  }
  return std::string(as_text(header.string(name)));
}

std::optional<double> read_time(const JsonDocument& claims, const std::string& name) {
  const std::string_view text = claims[name];
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ec != std::errc()) {
    throw Error("the token's \"" + name + "\" is not a number of seconds");
  }
  return seconds;
}

}  // namespace

Token::Token(std::string_view line) {
  const size_t first = line.find('.');
  const size_t second = first == kNowhere ? kNowhere : line.find('.', first + 1);
  // The decoders take the other alphabet too, which would give one token many spellings.
  if (second == kNowhere || line.find('+') != kNowhere || line.find('/') != kNowhere ||
      line.find('=') != kNowhere) {
    throw Error(
        "this is not a token, which is three parts of unpadded base64url with full stops between");
  }
  header = line.substr(0, first);
  payload = line.substr(first + 1, second - first - 1);
  signature = line.substr(second + 1);
  signing_input = line.substr(0, second);
}

std::string_view decode(std::string_view part, std::string& out) {
  out.resize(part.size());
  const std::optional<size_t> size = decode_base64(part, reinterpret_cast<uint8_t*>(out.data()));
  if (!size) throw Error("a part of the token is not base64url");
  out.resize(*size);
  return out;
}

Header parse_header(std::string_view part) {
  std::string text;
  const JsonDocument members(decode(part, text));
  if (const auto& fault = members.fault()) throw Error("the token's header: " + fault->detail);
  Header header = {read_string(members, "alg"), read_string(members, "kid"),
                   read_string(members, "typ")};
  if (!is_jose_name(header.alg)) {
    throw Unsupported(R"(the token's "alg" is not ML-DSA-44, ML-DSA-65 or ML-DSA-87)");
  }
  if (!members["crit"].empty() || !members["b64"].empty()) {
    throw Unsupported(R"(the token has "crit" or "b64", and no extension of JWS is supported)");
  }
  if (!members["jwk"].empty() || !members["x5c"].empty()) {
    throw Unsupported("the token brings its own key, which is never trusted");
  }
  return header;
}

std::string format_header(const Header& header) {
  std::string text = R"({"alg":)";
  append_json_string(text, header.alg);
  if (!header.kid.empty()) append_json_string(text += R"(,"kid":)", header.kid);
  if (!header.typ.empty()) append_json_string(text += R"(,"typ":)", header.typ);
  SecretBytes part;
  return std::string(encode_base64url(as_bytes(text += '}'), part));
}

Times parse_times(std::string_view claims) {
  const JsonDocument members(claims);
  if (const auto& fault = members.fault()) throw Error("the token's payload: " + fault->detail);
  return {read_time(members, "exp"), read_time(members, "nbf")};
}

}  // namespace gpusign::jose
