#include "cli/keys/key_io.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "cli/keys/key_cipher.h"
#include "cli/system/descriptor.h"
#include "cli/system/errors.h"
#include "cli/terminal/diagnostics.h"
#include "formats/asn1/pem.h"
#include "formats/io/compression.h"
#include "formats/keys/jwk.h"
#include "formats/keys/key_file.h"
#include "gpu/api/stateful.h"

namespace gpusign {
namespace {

constexpr size_t kReadBytes = 8192;

SecretBytes read_bounded(int fd, const std::string& path) {
  SecretBytes content;
  while (content.size() <= kMaxKeyFileBytes) {
    const size_t size = content.size();
    content.resize(size + kReadBytes);
    const ssize_t count = read(fd, &content[size], kReadBytes);
    if (count < 0 && errno != EINTR) throw_path_failure("read", path);
    content.resize(size + std::max<ssize_t>(count, 0));
    if (count == 0) break;
  }
  return content;
}

std::string name_of(const Algorithm& algorithm) { return std::string(algorithm.name); }

Key from_public(const Algorithm& algorithm, Bytes public_key) {
  if (!is_public_key(algorithm, public_key)) {
    throw KeyFileError("not a well-formed " + name_of(algorithm) + " public key");
  }
  return make_key(algorithm, {{public_key.begin(), public_key.end()}, {}});
}

Key from_secret(const Algorithm& algorithm, Bytes secret_key) {
  std::optional<std::vector<uint8_t>> public_key = derive_public_key(algorithm, secret_key);
  if (!public_key) {
    throw KeyFileError("not a well-formed " + name_of(algorithm) +
                       " private key, or one that is unsafe to sign with");
  }
  return make_key(algorithm, {std::move(*public_key), {secret_key.begin(), secret_key.end()}});
}

Key from_seed(const Algorithm& algorithm, Bytes seed) {
  if (!algorithm.features.standard_seed) {
    throw KeyFileError("at 32 bytes it looks like a seed, but no standard says what " +
                       name_of(algorithm) + " key a seed gives");
  }
  return key_from_seed(algorithm, seed.first<kSeedBytes>());
}

Key from_parts(const Algorithm& algorithm, const PrivateKeyParts& parts) {
  if (parts.seed.empty()) return from_secret(algorithm, parts.secret_key);
  Key key = from_seed(algorithm, parts.seed);
  if (!parts.secret_key.empty() &&
      CRYPTO_memcmp(parts.secret_key.data(), key.secret_key.data(), key.secret_key.size()) != 0) {
    throw KeyFileError("the seed inside it does not give the private key beside it");
  }
  return key;
}

SecretBytes encode_pkcs8(const Key& key) {
  const std::string_view oid = key.oid();
  const PrivateKeyForm form = key.algorithm->key_forms.private_key;
  if (form == PrivateKeyForm::kWithSeed) {
    return encode_seeded_private_key(oid, key.seed, key.secret_key);
  }
  if (form == PrivateKeyForm::kBare) return encode_bare_private_key(oid, key.secret_key);
  return encode_private_key(oid, key.secret_key, key.public_key);
}

bool has_raw_size(const Algorithm& algorithm, size_t size) {
  return size == algorithm.public_key_bytes || algorithm.fits_secret_key(size);
}

// A raw public key. Where sizes are ambiguous, another set's private key would pass as one, and a
// slip in -a must not put that in a public file.
Key from_raw_public(const Algorithm& algorithm, Bytes content) {
  for (const Algorithm& other : algorithms()) {
    if (other.key_forms.ambiguous_sizes && derive_public_key(other, content)) {
      throw KeyFileError("it is a private " + name_of(other) + " key, not a public " +
                         name_of(algorithm) + " one");
    }
  }
  return from_public(algorithm, content);
}

// Throws a hint that names each scheme with raw keys of this size. It leaves out those whose sizes
// are ambiguous: the file may be a seed, which whoever followed the hint would publish. A
// composite's private key is no evidence either, with its many sizes.
void refuse_if_raw(size_t size) {
  std::vector<const Algorithm*> fits;
  for (const Algorithm& algorithm : algorithms()) {
    const auto same_scheme = [&](const Algorithm* other) {
      return other->scheme == algorithm.scheme;
    };
    const bool is_telling = !algorithm.key_forms.ambiguous_sizes &&
                            (algorithm.composite == nullptr || size == algorithm.public_key_bytes);
    if (has_raw_size(algorithm, size) && is_telling &&
        std::none_of(fits.begin(), fits.end(), same_scheme)) {
      fits.push_back(&algorithm);
    }
  }
  if (fits.empty()) return;
  std::string text = "at " + std::to_string(size) + " bytes it looks like a raw " +
                     name_of(*fits.front()) + " key; use 'gpusign keys import NAME FILE -a " +
                     name_of(*fits.front()) + "'";
  for (const Algorithm* other : std::span(fits).subspan(1)) text += ", or -a " + name_of(*other);
  throw KeyFileError(text);
}

[[noreturn]] void refuse_raw(Bytes content, const Algorithm* expected) {
  if (content.empty()) throw KeyFileError("the file is empty");
  refuse_foreign_compression(content);
  const std::optional<pem::Suspect> suspect = pem::find_suspect(as_text(content), false);
  if (suspect && suspect->what != pem::kBinaryData) {
    throw KeyFileError("neither PEM nor DER: it holds " + std::string(suspect->what));
  }
  refuse_if_raw(content.size());
  const std::string size = std::to_string(content.size()) + " bytes";
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.key_forms.header_byte && has_raw_size(algorithm, content.size() + 1)) {
      throw KeyFileError("at " + size + " it looks like a raw " + name_of(algorithm) +
                         " key without its header byte");
    }
  }
  if (expected == nullptr) {
    std::string text = "not a key: it is neither PEM nor DER";
    const auto fits = [&](const Algorithm& each) { return has_raw_size(each, content.size()); };
    if (std::ranges::any_of(algorithms(), fits)) {
      text += content.size() == kSeedBytes ? "; to import a raw seed or key, give -a"
                                           : "; to import a raw key, give -a";
    }
    throw KeyFileError(text);
  }
  if (expected->stateful()) {
    throw KeyFileError("neither PEM nor DER, and at " + size + " not a raw public key, which has " +
                       std::to_string(expected->public_key_bytes) +
                       "; a private one is never taken: " + why_no_copy(*expected));
  }
  throw KeyFileError("neither PEM nor DER, and at " + size + " not a raw " + name_of(*expected) +
                     " key, which has " + std::to_string(expected->public_key_bytes) +
                     " (public) or " + std::to_string(expected->secret_key_bytes) + " (private)");
}

// The secret key of a stateful key that gpusign wrote. Other programs' layouts hold an index too.
SecretBytes own_stateful_key(Bytes private_key, const Algorithm& algorithm) {
  try {
    return split_private_key(private_key, algorithm.secret_key_bytes, algorithm.public_key_bytes)
        .secret_key;
  } catch (const KeyFileError&) {
    throw KeyFileError("an " + std::string(algorithm.scheme_name) +
                       " private key from elsewhere is never taken: " + why_no_copy(algorithm));
  }
}

// The OID does not give a stateful key's parameter set.
const Algorithm& stateful_algorithm_of(const KeyFile& file, const Algorithm& by_oid) {
  const Algorithm* algorithm =
      file.private_key ? algorithm_of_key(by_oid, own_stateful_key(*file.private_key, by_oid))
                       : algorithm_of_key(by_oid, file.public_key.value());
  if (algorithm != nullptr) return *algorithm;
  throw KeyFileError("the key's " + std::string(by_oid.scheme_name) +
                     " parameter set is not supported; 'gpusign algorithms' lists those that are");
}

// `expected` may choose among the algorithms that share the file's keys.
const Algorithm& algorithm_of(const KeyFile& file, const Algorithm* expected) {
  const Algorithm* algorithm = meaning_of_oid(file.oid).algorithm;
  if (algorithm == nullptr) {
    std::string name(name_foreign_oid(file.oid));
    if (!name.empty()) name += ", ";
    throw KeyFileError("the key's algorithm, " + name + "OID " + file.oid +
                       ", is not supported; 'gpusign algorithms' lists those that are");
  }
  if (algorithm->stateful()) algorithm = &stateful_algorithm_of(file, *algorithm);
  if (expected != nullptr && expected->scheme != algorithm->scheme) {
    throw KeyFileError("it is a " + name_of(*algorithm) + " key, not " + name_of(*expected));
  }
  return expected != nullptr ? *expected : *algorithm;
}

enum class Depth : uint8_t { kStatedPublicKey, kBothHalves };

Key from_key_file(const KeyFile& file, const Algorithm& algorithm, Depth depth) {
  const SecretBytes outer_public =
      file.public_key ? unwrap_public_key(*file.public_key, algorithm.public_key_bytes)
                      : SecretBytes();
  if (!file.private_key) return from_public(algorithm, outer_public);

  const size_t size = file.private_key->size();
  const PrivateKeyParts parts = split_private_key(
      *file.private_key, algorithm.fits_secret_key(size) ? size : algorithm.secret_key_bytes,
      algorithm.public_key_bytes);
  if (depth == Depth::kStatedPublicKey && !parts.public_key.empty()) {
    return from_public(algorithm, parts.public_key);
  }
  if (depth == Depth::kStatedPublicKey && !parts.secret_key.empty()) {
    return algorithm.key_forms.secret_ends_with_public_key
               ? from_public(algorithm, Bytes(parts.secret_key).last(algorithm.public_key_bytes))
               : from_secret(algorithm, parts.secret_key);
  }
  Key key = from_parts(algorithm, parts);
  const auto agrees = [&](Bytes stated) {
    return std::ranges::equal(stated, key.public_key) ||
           (algorithm.key_forms.header_byte &&
            std::ranges::equal(stated, Bytes(key.public_key).subspan(1)));
  };
  if ((!parts.public_key.empty() && !agrees(parts.public_key)) ||
      (file.public_key && !agrees(outer_public))) {
    throw KeyFileError("the public key inside it does not belong to its private key");
  }
  return key;
}

Key decode_parsed(const KeyFile& file, const Algorithm* expected, Depth depth) {
  const Algorithm& algorithm = algorithm_of(file, expected);
  Key key = from_key_file(file, algorithm, depth);
  if (algorithm.prehash.binds_key && file.oid == algorithm.prehash.oid) key.prehash_oid = file.oid;
  key.kid = file.kid;
  return key;
}

Key decode_content(Bytes content, const Algorithm* expected, Depth depth,
                   const Decryptor& decrypt) {
  // By length first: raw bytes can begin like DER.
  if (expected != nullptr && has_raw_size(*expected, content.size())) {
    return content.size() == expected->public_key_bytes ? from_raw_public(*expected, content)
                                                        : from_secret(*expected, content);
  }
  if (expected != nullptr && content.size() == kSeedBytes) return from_seed(*expected, content);
  const std::optional<KeyFile> file = parse_key_file(content, decrypt);
  if (!file) refuse_raw(content, expected);
  return decode_parsed(*file, expected, depth);
}

// Decoding says what is wrong with a damaged file.
KeyKinds survey(Bytes content) {
  try {
    return survey_key_file(content);
  } catch (const KeyFileError&) {
    return {};
  }
}

Key decode_file(const std::string& path, Bytes content, KeyCipher& cipher,
                const Algorithm* expected, Depth depth) {
  bool encrypted = false;
  const Decryptor decrypt = [&](const EncryptedKey& sealed) {
    encrypted = true;
    return cipher.decrypt(sealed, path);
  };
  try {
    Key key = decode_content(content, expected, depth,
                             depth != Depth::kStatedPublicKey ? decrypt : nullptr);
    key.encrypted = encrypted;
    key.path = path;
    return key;
  } catch (const KeyFileError& error) {
    throw UsageError(path + ": " + error.what());
  } catch (const InputDamage& damage) {
    throw UsageError(path + ": " + damage.fault.detail);
  }
}

SecretBytes without_zstd(SecretBytes content, const std::string& path) {
  if (content.size() > kMaxKeyFileBytes) return content;  // Decoding names the limit.
  try {
    return decompress(content, kMaxKeyFileBytes).value_or(std::move(content));
  } catch (const InputDamage& damage) {
    throw UsageError(path + ": " + damage.fault.detail);
  }
}

}  // namespace

KeySource::KeySource(const std::string& path, KeyCipher& cipher)
    : path_(path == "-" ? "standard input" : path), cipher_(cipher) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO)
                                    : open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) throw_path_failure("read", path_);
  exposed_ = S_ISREG(status.st_mode) && (status.st_mode & 0066) != 0;
  content_ = without_zstd(read_bounded(file.get(), path_), path_);
}

bool KeySource::encrypted() const { return survey(content_).encrypted_private_key; }

Key KeySource::decode(const Algorithm* expected) const {
  return decode_file(path_, content_, cipher_, expected, Depth::kBothHalves);
}

Key KeySource::decode_for(Need need) const {
  if (const KeyKinds kinds = survey(content_); kinds.encrypted_private_key) {
    // Neither is worth asking for a passphrase.
    if (need == Need::kPublic && kinds.public_key) return decode_public_half();
    if (need == Need::kSecret && exposed_) refuse_exposed();
  }
  Key key = decode();
  if (need == Need::kPublic) key.drop_secrets();
  if (!key.secret_key.empty() && exposed_) refuse_exposed();
  return key;
}

std::vector<Key> KeySource::decode_set() const {
  std::vector<Key> keys;
  std::string where = path_;
  try {
    const KeyFileSet set = parse_key_set(content_).value_or(KeyFileSet());
    for (const KeyFile& file : set.keys) {
      if (set.keys.size() > 1) where = path_ + ": key " + std::to_string(keys.size() + 1);
      Key& key = keys.emplace_back(decode_parsed(file, nullptr, Depth::kBothHalves));
      key.drop_secrets();
      key.path = path_;
    }
    if (set.left_out != 0) {
      say(path_ + ": left out " + std::to_string(set.left_out) +
          " of its keys, as not for ML-DSA signatures");
    }
  } catch (const KeyFileError& error) {
    throw UsageError(where + ": " + error.what());
  }
  return keys;
}

void KeySource::refuse_exposed() const {
  throw UsageError(path_ + ": other users have access to this private key; run: chmod 600 " +
                   path_);
}

Key KeySource::decode_public_half() const {
  Key key = decode_file(path_, content_, cipher_, nullptr, Depth::kStatedPublicKey);
  key.drop_secrets();
  return key;
}

SecretBytes private_key_pem(const Key& key, KeyCipher& cipher) {
  const SecretBytes pkcs8 = encode_pkcs8(key);
  return key.encrypted ? format_private_key(cipher.encrypt(pkcs8)) : format_private_key(pkcs8);
}

SecretBytes public_key_pem(const Key& key) { return format_public_key(key.oid(), key.public_key); }

SecretBytes key_jwk(const Key& key, Need need) {
  if (jose_name(key.oid()).empty()) throw UsageError("a JWK can hold only a pure ML-DSA key");
  if (need == Need::kSecret && key.seed.empty()) {
    throw UsageError("a private JWK holds the key's seed, and this key came without one");
  }
  return format_jwk(key.oid(), key.public_key, need == Need::kSecret ? Bytes(key.seed) : Bytes());
}

}  // namespace gpusign
