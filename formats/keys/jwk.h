// JSON Web Keys and JWK Sets (RFC 7517) of the type AKP, which holds ML-DSA keys (RFC 9964).
#pragma once

#include "formats/keys/key_file.h"

namespace gpusign {

// The keys of a JWK or a JWK Set: at least one. Nothing if `text` is evidently neither. Throws
// KeyFileError.
std::optional<KeyFileSet> parse_jwks(std::string_view text);

// Whether a JWK can hold this algorithm's keys.
bool has_jwk_form(std::string_view oid);

// One line, with the thumbprint of RFC 7638 as `kid`. It is private unless `seed` is empty.
SecretBytes format_jwk(std::string_view oid, Bytes public_key, Bytes seed);

}  // namespace gpusign
