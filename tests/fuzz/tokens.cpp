// Tokens: their parts, their headers and the times of their claims.
#include "formats/jose/token.h"
#include "formats/text/base64url.h"
#include "formats/text/unicode.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

void check_header(std::string_view part) {
  const jose::Header header = jose::parse_header(part);
  require(header.alg.starts_with("ML-DSA-"), "no other algorithm is taken");
  if (!is_utf8(header.kid) || !is_utf8(header.typ)) return;
  const jose::Header again = jose::parse_header(jose::format_header(header));
  require(again.alg == header.alg && again.kid == header.kid && again.typ == header.typ,
          "a header is read as it was written");
}

void check_token(std::string_view line) {
  const jose::Token token(line);
  std::string decoded;
  SecretBytes again;
  for (const std::string_view part : {token.header, token.payload, token.signature}) {
    require(encode_base64url(as_bytes(jose::decode(part, decoded)), again) == part,
            "a part has one spelling");
  }
  check_header(token.header);
  jose::parse_times(jose::decode(token.payload, decoded));
}

void attempt(const auto& step) {
  try {
    step();
  } catch (const jose::Error&) {
    return;
  }
}

}  // namespace

// Mutations seldom get through base64, so the input also stands for what a part decodes to.
void tokens(std::string_view input) {
  SecretBytes part;
  attempt([&] { check_token(input); });
  attempt([&] { check_header(encode_base64url(as_bytes(input), part)); });
  attempt([&] { jose::parse_times(input); });
}

}  // namespace gpusign::fuzz
