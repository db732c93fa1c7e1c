// Tokens: the compact serialization of a JWS (RFC 7515), and the times of a JWT (RFC 7519).
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gpusign::jose {

// A token that is malformed. The message never quotes it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A token that may be well formed, but asks for what is never granted.
class Unsupported : public Error {
 public:
  using Error::Error;
};

// Views of a token's line. The parts are still in base64url.
struct Token {
  explicit Token(std::string_view line);

  std::string_view header;
  std::string_view payload;
  std::string_view signature;
  std::string_view signing_input;  // The header, a full stop and the payload.
};

// A part's bytes, which replace `out`.
std::string_view decode(std::string_view part, std::string& out);

struct Header {
  std::string alg;  // One of RFC 9964.
  std::string kid;  // Empty if it is absent, as is `typ`.
  std::string typ;
};

// Both have the header in base64url.
Header parse_header(std::string_view part);
std::string format_header(const Header& header);

// `exp` and `nbf`, in seconds since 1970.
struct Times {
  std::optional<double> expires;
  std::optional<double> not_before;
};

Times parse_times(std::string_view claims);

}  // namespace gpusign::jose
