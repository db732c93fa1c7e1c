// Base64 in the URL-safe alphabet and without padding (RFC 7515, 2).
#pragma once

#include "gpu/base/secret.h"
#include "gpu/text/encoding.h"

namespace gpusign {

// Replaces `out` by the text, and returns that. No branch depends on the bytes.
inline std::string_view encode_base64url(Bytes bytes, SecretBytes& out) {
  out.resize(base64_size(bytes.size()));
  encode_base64(bytes, reinterpret_cast<char*>(out.data()));
  out.resize((4 * bytes.size() + 2) / 3);
  const auto replace = [](unsigned c, unsigned from, unsigned to) {
    const unsigned ones_if_equal = ((c ^ from) - 1) >> 8;
    return static_cast<uint8_t>(c ^ (ones_if_equal & (from ^ to)));
  };
  for (uint8_t& c : out) c = replace(replace(c, '+', '-'), '/', '_');
  return as_text(out);
}

}  // namespace gpusign
