// JSON Web Keys and JWK Sets (RFC 7517) of the type AKP, which holds ML-DSA keys (RFC 9964).
#pragma once

#include "formats/keys/key_file.h"

namespace gpusign {

// The keys of a JWK or a JWK Set: at least one. Nothing if `text` is evidently neither. Throws
// KeyFileError.
std::optional<KeyFileSet> parse_jwks(std::string_view text);

// An algorithm's `alg`; empty if JOSE has none for it. The functions below need one.
std::string_view jose_name(std::string_view oid);
bool is_jose_name(std::string_view name);

// The thumbprint of RFC 7638, with SHA-256, in base64url.
std::string thumbprint_of(std::string_view oid, Bytes public_key);

// One line, with the thumbprint as `kid`. It is private unless `seed` is empty.
SecretBytes format_jwk(std::string_view oid, Bytes public_key, Bytes seed);

}  // namespace gpusign
