// A private key that is given in the place of its name or file must not be repeated in a log.
#pragma once

#include <string>
#include <string_view>

namespace gpusign {

// `text` with a note in place of each private PEM block, of a JWK's seed, and of each run of hex or
// base64 that is long enough to be a private key. A bare seed is not: it looks like a fingerprint.
std::string withhold_keys(std::string_view text);

}  // namespace gpusign
