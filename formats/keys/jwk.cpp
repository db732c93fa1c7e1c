#include "formats/keys/jwk.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "formats/json/fields.h"
#include "formats/json/scanner.h"
#include "formats/json/string.h"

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

// A JSON string's bytes. Empty for any other value.
SecretBytes unquote(std::string_view value) {
  if (!value.starts_with('"')) return {};
  SecretBytes bytes(value.size());
  char* const out = reinterpret_cast<char*>(bytes.data());
  const std::string_view inside = value.substr(1, value.size() - 2);
  bytes.resize(unescape(inside, out, LoneSurrogate::kKeep).value_or(0));
  return bytes;
}

// The members of one JSON value, as views of its text. Nothing is copied, since some are secret.
class Object {
 public:
  // Takes the value from the front of `text`.
  explicit Object(std::string_view& text) {
    JsonScanner scanner(text, &record_.members);
    if (!scanner.scan_value()) record_.fault = scanner.fault();
    if (!record_.fault) RepeatFinder().check(record_);
    if (record_.fault) throw KeyFileError("not a well-formed JWK: " + record_.fault->detail);
    text = {scanner.position(), text.end()};
  }

  // A member's JSON text; empty if it is absent.
  [[nodiscard]] std::string_view operator[](std::string_view name) const {
    const auto found = std::ranges::find_if(record_.members, [name](const Member& member) {
      return member.field == Field::kOther ? as_text(unquote(member.name)) == name
                                           : name_of(member.field) == name;
    });
    return found != record_.members.end() ? found->value : std::string_view();
  }

  [[nodiscard]] bool has(std::string_view name, std::string_view string) const {
    return as_text(unquote((*this)[name])) == string;
  }

  [[nodiscard]] SecretBytes decode(const std::string& name) const {
    SecretBytes bytes = unquote((*this)[name]);
    bytes.resize(decode_base64(as_text(bytes), bytes.data()).value_or(0));
    if (bytes.empty()) throw KeyFileError("a JWK needs its \"" + name + "\" in base64url");
    return bytes;
  }

 private:
  Record record_;
};

bool is_for_signatures(const Object& jwk) {
  const std::string_view operations = jwk["key_ops"];
  return (jwk["use"].empty() || jwk.has("use", "sig")) &&
         (operations.empty() || operations.find(R"("verify")") != kNowhere ||
          operations.find(R"("sign")") != kNowhere);
}

// RFC 7517, 5 has a reader ignore a key that is not of its kind.
void add_key(const Object& jwk, KeyFileSet& set) {
  const auto* const algorithm = std::ranges::find_if(
      kAlgorithms, [&jwk](const JoseAlgorithm& each) { return jwk.has("alg", each.name); });
  if (!jwk.has("kty", "AKP") || algorithm == kAlgorithms.end() || !is_for_signatures(jwk)) {
    ++set.left_out;
    return;
  }
  KeyFile& key = set.keys.emplace_back();
  key.oid = algorithm->oid;
  const SecretBytes public_key = jwk.decode("pub");
  key.public_key.emplace(public_key.begin(), public_key.end());
  if (jwk["priv"].empty()) return;
  const SecretBytes seed = jwk.decode("priv");
  if (seed.size() != kPrivBytes) throw KeyFileError(R"(a JWK's "priv" must be a seed of 32 bytes)");
  key.private_key = der::encode(kSeedTag, {seed});
}

void append(SecretBytes& out, std::string_view text) {
  std::ranges::copy(text, std::back_inserter(out));
}

void append_base64url(SecretBytes& out, Bytes bytes) {
  SecretBytes text(base64_size(bytes.size()));
  encode_base64(bytes, reinterpret_cast<char*>(text.data()));
  // By arithmetic, since a seed must decide no branch.
  const auto mask_of = [](unsigned c, unsigned wanted) { return ((c ^ wanted) - 1) >> 8; };
  for (const uint8_t c : Bytes(text).first((4 * bytes.size() + 2) / 3)) {
    out.push_back(c ^ (mask_of(c, '+') & ('+' ^ '-')) ^ (mask_of(c, '/') & ('/' ^ '_')));
  }
}

}  // namespace

std::optional<KeyFileSet> parse_jwks(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  if (!text.starts_with('{') || text.find(pem::kBegin) != kNowhere ||
      (text.find(R"("kty")") == kNowhere && text.find(R"("keys")") == kNowhere)) {
    return std::nullopt;
  }
  // The scanner would end a value at a line that starts with {, as a set's keys may.
  SecretBytes one_line(text.begin(), text.end());
  std::ranges::replace(one_line, uint8_t{'\n'}, uint8_t{'\r'});
  std::string_view rest = as_text(one_line);
  const Object top(rest);
  if (rest.find_first_not_of(kSpace) != kNowhere) {
    throw KeyFileError(R"(other text follows the JWK; several go into a set, {"keys":[...]})");
  }

  KeyFileSet set;
  if (std::string_view keys = top["keys"]; keys.starts_with('[')) {
    keys.remove_prefix(1);
    for (size_t start = 0; (start = keys.find_first_not_of(" \t\r,]")) != kNowhere;) {
      keys.remove_prefix(start);
      add_key(Object(keys), set);
    }
  } else {
    add_key(top, set);
  }
  if (set.keys.empty()) {
    throw KeyFileError(R"(it has no JWK for signatures with "kty" AKP and an "alg" of ML-DSA-44, )"
                       "ML-DSA-65 or ML-DSA-87");
  }
  return set;
}

bool has_jwk_form(std::string_view oid) {
  return std::ranges::find(kAlgorithms, oid, &JoseAlgorithm::oid) != kAlgorithms.end();
}

SecretBytes format_jwk(std::string_view oid, Bytes public_key, Bytes seed) {
  // The thumbprint is of the required members, in this order.
  SecretBytes text;
  append(text, R"({"alg":")");
  append(text, std::ranges::find(kAlgorithms, oid, &JoseAlgorithm::oid)->name);
  append(text, R"(","kty":"AKP","pub":")");
  append_base64url(text, public_key);
  append(text, "\"}");
  std::array<uint8_t, SHA256_DIGEST_LENGTH> thumbprint{};
  if (SHA256(text.data(), text.size(), thumbprint.data()) == nullptr) {
    throw std::runtime_error("libcrypto has no SHA-256");
  }

  text.pop_back();
  append(text, R"(,"kid":")");
  append_base64url(text, thumbprint);
  if (!seed.empty()) {
    append(text, R"(","priv":")");
    append_base64url(text, seed);
  }
  append(text, "\"}\n");
  return text;
}

}  // namespace gpusign
