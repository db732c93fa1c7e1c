// The EVP interface would first load OpenSSL's configuration and providers, which costs a short
// job a good part of its time, and takes locks on every call. The older interface does neither.
#define OPENSSL_API_COMPAT 10101

#include "cli/keys/key.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "cli/system/errors.h"
#include "cli/terminal/diagnostics.h"
#include "cli/terminal/suggestion.h"

namespace gpusign {

std::array<uint8_t, 32> sha256(Bytes bytes) {
  SHA256_CTX context;
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  SHA256_Final(digest.data(), &context);
  explicit_bzero(&context, sizeof context);
  return digest;
}

std::string fingerprint_of(Bytes public_key) { return to_hex(sha256(public_key)); }

bool is_fingerprint(std::string_view text) {
  return text.size() == hex_size(SHA256_DIGEST_LENGTH) && std::ranges::all_of(text, is_hex);
}

Key make_key(const Algorithm& algorithm, KeyPair pair) {
  Key key;
  key.algorithm = &algorithm;
  key.fingerprint = fingerprint_of(pair.public_key);
  key.public_key = std::move(pair.public_key);
  key.has_secret = !pair.secret_key.empty();
  key.secret_key = std::move(pair.secret_key);
  return key;
}

Key key_from_seed(const Algorithm& algorithm, std::span<const uint8_t, kSeedBytes> seed) {
  Key key = make_key(algorithm, generate_key_pair(algorithm, seed));
  if (algorithm.features.standard_seed) key.seed.assign(seed.begin(), seed.end());
  return key;
}

std::string why_no_copy(const Algorithm& algorithm) {
  return std::string(algorithm.name) +
         " is stateful, and a second copy of a key would use its indices again, which allows "
         "forgery";
}

std::string why_prehash_only(const Key& key) {
  return key.path + " is a Hash" + std::string(key.algorithm->scheme_name) + " key, which " +
         std::string(key.algorithm->prehash.rfc) + R"( keeps to records with a "hash")";
}

std::string describe_bad_key(const Batch& batch, const Item& item) {
  const BatchKey& key = batch.keys[item.key];
  const Algorithm& algorithm = *key.algorithm;
  const bool secret = batch.operation == Operation::kSign;
  const size_t expected = secret ? algorithm.secret_key_bytes : algorithm.public_key_bytes;
  std::string text = secret ? "the secret key is not a usable " : "the public key is not a valid ";
  text += std::string(algorithm.name) + " key";
  if (secret ? algorithm.fits_secret_key(key.encoded.size) : key.encoded.size == expected)
    return text;
  if (key.encoded.size == algorithm.public_key_bytes) {
    return text + ": it has the length of a public key";
  }
  if (algorithm.key_forms.header_byte && key.encoded.size + 1 == expected) {
    return text + ": it is one byte short, like a key without its header byte";
  }
  return text + ": it has " + std::to_string(key.encoded.size) + " bytes, not " +
         std::to_string(expected);
}

std::string why_not_in_parts(const Key& key) {
  return "key '" + key.name + "' is " + std::string(key.algorithm->name) +
         ", and shards on different machines could use one index twice; sign without --shard";
}

bool same_key(const Key& a, const Key& b) {
  return a.algorithm == b.algorithm && a.public_key == b.public_key;
}

std::string summary_line(const Key& key) {
  return key.fingerprint + "  " + std::string(key.algorithm->name) + "  " + key.name + '\n';
}

const Algorithm& algorithm_named(std::string_view name) {
  if (const Algorithm* algorithm = find_algorithm(name)) return *algorithm;
  std::vector<std::string> names;
  for (const Algorithm& algorithm : algorithms()) names.emplace_back(algorithm.name);
  throw UsageError("unknown algorithm '" + std::string(name) + "'" + did_you_mean(name, names) +
                   "; 'gpusign algorithms' lists them");
}

void warn_if_withdrawn(const Algorithm& algorithm) {
  static std::atomic_flag warned;
  if (!algorithm.withdrawn || warned.test() || warned.test_and_set()) return;
  say("warning: " + std::string(algorithm.name) + " was " + std::string(algorithm.status) +
      "; use it for research and measurement only");
}

void check_research(const Algorithm& algorithm, bool allowed) {
  if (allowed) warn_if_withdrawn(algorithm);
  if (!algorithm.research || allowed) return;
  throw UsageError(std::string(algorithm.name) + " is a research algorithm (" +
                   std::string(algorithm.status) + "); add --allow-research to use it anyway");
}

}  // namespace gpusign
