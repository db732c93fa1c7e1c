#include "formats/keys/jwk.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "formats/json/document.h"
#include "formats/text/base64url.h"
#include "formats/text/unicode.h"

namespace gpusign {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";
constexpr uint8_t kSeedTag = 0x80;  // RFC 9881's form of a private key that is only its seed.
constexpr size_t kPrivBytes = 32;

struct JoseAlgorithm {
  std::string_view name;
  std::string_view oid;
};

constexpr auto kAlgorithms = std::to_array<JoseAlgorithm>({
    {"ML-DSA-44", "2.16.840.1.101.3.4.3.17"},
    {"ML-DSA-65", "2.16.840.1.101.3.4.3.18"},
    {"ML-DSA-87", "2.16.840.1.101.3.4.3.19"},
});

void check_syntax(const JsonDocument& object) {
  if (const auto& fault = object.fault())
    throw KeyFileError("not a well-formed JWK: " + fault->detail);
}

SecretBytes decode(const JsonDocument& jwk, const std::string& name) {
  SecretBytes bytes = jwk.string(name);
  bytes.resize(decode_base64(as_text(bytes), bytes.data()).value_or(0));
  if (bytes.empty()) throw KeyFileError("a JWK needs its \"" + name + "\" in base64url");
  return bytes;
}

// A private key must be meant for signing, and a public one for verifying.
bool is_for_signatures(const JsonDocument& jwk) {
  const std::string_view operation = jwk["priv"].empty() ? R"("verify")" : R"("sign")";
  return (jwk["use"].empty() || jwk.has("use", "sig")) &&
         (jwk["key_ops"].empty() || std::ranges::count(jwk.elements("key_ops"), operation) != 0);
}

// RFC 7517, 5 has a reader ignore a key that is not of its kind.
void add_key(const JsonDocument& jwk, KeyFileSet& set) {
  check_syntax(jwk);
  const auto* const algorithm = std::ranges::find_if(
      kAlgorithms, [&jwk](const JoseAlgorithm& each) { return jwk.has("alg", each.name); });
  if (!jwk.has("kty", "AKP") || algorithm == kAlgorithms.end() || !is_for_signatures(jwk)) {
    ++set.left_out;
    return;
  }
  KeyFile& key = set.keys.emplace_back();
  key.oid = algorithm->oid;
  key.kid = as_text(jwk.string("kid"));
  const SecretBytes public_key = decode(jwk, "pub");
  key.public_key.emplace(public_key.begin(), public_key.end());
  if (jwk["priv"].empty()) return;
  const SecretBytes seed = decode(jwk, "priv");
  if (seed.size() != kPrivBytes) throw KeyFileError(R"(a JWK's "priv" must be a seed of 32 bytes)");
  key.private_key = der::encode(kSeedTag, {seed});
}

// The members that a thumbprint covers, in its order, without the closing brace.
std::string required_members(std::string_view oid, Bytes public_key) {
  SecretBytes part;
  return R"({"alg":")" + std::string(jose_name(oid)) + R"(","kty":"AKP","pub":")" +
         std::string(encode_base64url(public_key, part)) + '"';
}

}  // namespace

std::optional<KeyFileSet> parse_jwks(std::string_view text) {
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  if (!text.starts_with('{') || text.find(pem::kBegin) != kNowhere ||
      (text.find(R"("kty")") == kNowhere && text.find(R"("keys")") == kNowhere)) {
    return std::nullopt;
  }
  const JsonDocument top(text);
  check_syntax(top);
  KeyFileSet set;
  if (top["keys"].empty()) add_key(top, set);
  for (const std::string_view element : top.elements("keys")) add_key(JsonDocument(element), set);
  if (set.keys.empty()) {
    throw KeyFileError(R"(it has no JWK with "kty" AKP and an "alg" of ML-DSA-44, ML-DSA-65 or )"
                       R"(ML-DSA-87 whose "use" and "key_ops" allow signatures)");
  }
  return set;
}

std::string_view jose_name(std::string_view oid) {
  const auto* const found = std::ranges::find(kAlgorithms, oid, &JoseAlgorithm::oid);
  return found != kAlgorithms.end() ? found->name : std::string_view();
}

bool is_jose_name(std::string_view name) {
  return std::ranges::find(kAlgorithms, name, &JoseAlgorithm::name) != kAlgorithms.end();
}

std::string thumbprint_of(std::string_view oid, Bytes public_key) {
  const std::string text = required_members(oid, public_key) + '}';
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  if (SHA256(as_bytes(text).data(), text.size(), digest.data()) == nullptr) {
    throw std::runtime_error("libcrypto has no SHA-256");
  }
  SecretBytes part;
  return std::string(encode_base64url(digest, part));
}

SecretBytes format_jwk(std::string_view oid, Bytes public_key, Bytes seed) {
  SecretBytes text;
  const auto append = [&text](std::string_view more) {
    std::ranges::copy(more, std::back_inserter(text));
  };
  append(required_members(oid, public_key) + R"(,"kid":")" + thumbprint_of(oid, public_key));
  if (SecretBytes part; !seed.empty()) {
    append(R"(","priv":")");
    append(encode_base64url(seed, part));
  }
  append("\"}\n");
  return text;
}

}  // namespace gpusign
