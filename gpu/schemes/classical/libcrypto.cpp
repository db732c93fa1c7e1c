#include "gpu/schemes/classical/libcrypto.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include <map>

#include "gpu/base/engine_error.h"

namespace gpusign {
namespace {

using Context = std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)>;
using DigestContext = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

const char* name_of(Sha2Kind hash) {
  return std::array{"SHA224", "SHA256", "SHA384", "SHA512"}.at(static_cast<size_t>(hash));
}

// Null for EdDSA, which takes the message itself.
const char* hash_name(const ClassicalMethod& method) {
  const bool is_eddsa =
      method.kind == ClassicalMethod::kEd25519 || method.kind == ClassicalMethod::kEd448;
  return is_eddsa ? nullptr : name_of(method.hash);
}

DigestContext new_digest_context() {
  DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!context) throw std::bad_alloc();
  return context;
}

Context context_for(EVP_PKEY* key) {
  return {EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr), EVP_PKEY_CTX_free};
}

bool set_padding(EVP_PKEY_CTX* context, const ClassicalMethod& method) {
  return method.kind != ClassicalMethod::kRsaPss ||
         (EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_PSS_PADDING) > 0 &&
          EVP_PKEY_CTX_set_rsa_mgf1_md_name(context, name_of(method.mask_hash), nullptr) > 0 &&
          EVP_PKEY_CTX_set_rsa_pss_saltlen(context, method.salt_bytes) > 0);
}

ClassicalKey::Answer answer(const ClassicalMethod& method, bool is_ready, bool is_valid) {
  if (is_valid) return ClassicalKey::Answer::kValid;
  throw_if_libcrypto_failed(method);
  return is_ready ? ClassicalKey::Answer::kInvalid : ClassicalKey::Answer::kRefused;
}

// What one of libcrypto's i2d functions writes.
template <class Out>
Out encoded(int (*encode)(const EVP_PKEY*, uint8_t**), const EVP_PKEY* key) {
  Out out(std::max(encode(key, nullptr), 0));
  uint8_t* end = out.data();
  if (!out.empty() && encode(key, &end) <= 0) out.clear();
  return out;
}

// What one of libcrypto's get_raw functions writes.
template <class Out>
Out raw_bytes(int (*get)(const EVP_PKEY*, uint8_t*, size_t*), const EVP_PKEY* key) {
  size_t size = 0;
  get(key, nullptr, &size);
  Out out(size);
  if (get(key, out.data(), &size) != 1) out.clear();
  return out;
}

bool is_rsa(const EVP_PKEY* key) {
  return EVP_PKEY_is_a(key, "RSA") == 1 || EVP_PKEY_is_a(key, "RSA-PSS") == 1;
}

EVP_PKEY* load_point(const char* curve, Bytes point) {
  std::array fields = {
      OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, const_cast<char*>(curve), 0),
      OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, const_cast<uint8_t*>(point.data()),
                                        point.size()),
      OSSL_PARAM_construct_end()};
  const Context context(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata_init(context.get()) == 1 &&
      point.front() == POINT_CONVERSION_UNCOMPRESSED) {
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, fields.data());
  }
  return key;
}

EVP_PKEY* load_raw_public_key(const classical::KeyKind& kind, Bytes raw) {
  const uint8_t* from = raw.data();
  if (kind.curve != nullptr) return load_point(kind.curve, raw);
  if (kind.bits != 0) {
    return d2i_PublicKey(EVP_PKEY_RSA, nullptr, &from, static_cast<long>(raw.size()));
  }
  return EVP_PKEY_new_raw_public_key_ex(nullptr, kind.type, nullptr, from, raw.size());
}

EVP_PKEY* load_raw_private_key(const classical::KeyKind& kind, Bytes raw) {
  const uint8_t* from = raw.data();
  if (kind.curve == nullptr && kind.bits == 0) {
    return EVP_PKEY_new_raw_private_key_ex(nullptr, kind.type, nullptr, from, raw.size());
  }
  return d2i_PrivateKey(kind.bits != 0 ? EVP_PKEY_RSA : EVP_PKEY_EC, nullptr, &from,
                        static_cast<long>(raw.size()));
}

}  // namespace

void throw_if_libcrypto_failed(const ClassicalMethod& method) {
  while (const unsigned long error = ERR_get_error()) {
    if (ERR_GET_REASON(error) == ERR_R_MALLOC_FAILURE) throw std::bad_alloc();
  }
  const auto require = [](const char* name, auto fetch, auto release) {
    if (name == nullptr) return;
    auto* algorithm = fetch(nullptr, name, nullptr);
    if (algorithm == nullptr) {
      throw EngineError(std::string("libcrypto cannot compute ") + name +
                        "; check OpenSSL's configuration");
    }
    release(algorithm);
  };
  require(std::array{"ECDSA", "ED25519", "ED448", "RSA", "RSA"}.at(method.kind),
          EVP_SIGNATURE_fetch, EVP_SIGNATURE_free);
  require(hash_name(method), EVP_MD_fetch, EVP_MD_free);
  if (method.kind == ClassicalMethod::kRsaPss) {
    require(name_of(method.mask_hash), EVP_MD_fetch, EVP_MD_free);
  }
}

ClassicalKey::ClassicalKey(EVP_PKEY* owned) : key_(owned, EVP_PKEY_free) {}

std::optional<ClassicalKey> ClassicalKey::from_key_info(Bytes key_info) {
  const uint8_t* from = key_info.data();
  EVP_PKEY* key = d2i_PUBKEY(nullptr, &from, static_cast<long>(key_info.size()));
  return key != nullptr ? std::optional(ClassicalKey(key)) : std::nullopt;
}

int ClassicalKey::bits() const { return EVP_PKEY_get_bits(key_.get()); }

std::string ClassicalKey::curve() const {
  std::array<char, 64> name{};
  EVP_PKEY_get_group_name(key_.get(), name.data(), name.size(), nullptr);
  return name.data();
}

std::vector<uint8_t> ClassicalKey::raw() const {
  using Out = std::vector<uint8_t>;
  if (is_rsa(key_.get())) {  // i2d_PublicKey does not take an RSA-PSS key.
    const Out key_info = encoded<Out>(i2d_PUBKEY, key_.get());
    const uint8_t* at = key_info.data();
    const std::unique_ptr<X509_PUBKEY, decltype(&X509_PUBKEY_free)> parsed(
        d2i_X509_PUBKEY(nullptr, &at, static_cast<long>(key_info.size())), X509_PUBKEY_free);
    int size = 0;
    if (parsed) X509_PUBKEY_get0_param(nullptr, &at, &size, nullptr, parsed.get());
    return {at, at + size};
  }
  if (curve().empty()) return raw_bytes<Out>(EVP_PKEY_get_raw_public_key, key_.get());
  const int size = (bits() + 7) / 8;
  Out point = {POINT_CONVERSION_UNCOMPRESSED};
  for (const char* name : {OSSL_PKEY_PARAM_EC_PUB_X, OSSL_PKEY_PARAM_EC_PUB_Y}) {
    BIGNUM* coordinate = nullptr;
    point.resize(point.size() + size);
    const bool fits = EVP_PKEY_get_bn_param(key_.get(), name, &coordinate) == 1 &&
                      BN_bn2binpad(coordinate, &point[point.size() - size], size) == size;
    BN_free(coordinate);
    if (!fits) return {};
  }
  return point;
}

ClassicalKey::Answer ClassicalKey::verify(const ClassicalMethod& method, Bytes message,
                                          Bytes signature) const {
  const DigestContext context = new_digest_context();
  EVP_PKEY_CTX* settings = nullptr;
  const bool is_ready = EVP_DigestVerifyInit_ex(context.get(), &settings, hash_name(method),
                                                nullptr, nullptr, key_.get(), nullptr) == 1;
  return answer(method, is_ready,
                is_ready && set_padding(settings, method) &&
                    EVP_DigestVerify(context.get(), signature.data(), signature.size(),
                                     message.data(), message.size()) == 1);
}

ClassicalKey::Answer ClassicalKey::verify_digest(const ClassicalMethod& method, Bytes digest,
                                                 Bytes signature) const {
  const Context context = context_for(key_.get());
  const bool is_ready =
      EVP_PKEY_verify_init(context.get()) == 1 &&
      EVP_PKEY_CTX_set_signature_md(context.get(), EVP_get_digestbyname(hash_name(method))) > 0;
  return answer(method, is_ready,
                is_ready && set_padding(context.get(), method) &&
                    EVP_PKEY_verify(context.get(), signature.data(), signature.size(),
                                    digest.data(), digest.size()) == 1);
}

namespace classical {

std::optional<ClassicalKey> load_public_key(const KeyKind& kind, Bytes raw) {
  constexpr size_t kMostRemembered = 2048;
  thread_local std::map<std::pair<const KeyKind*, std::string>, ClassicalKey> remembered;
  std::pair name(&kind, std::string(as_text(raw)));
  if (const auto found = remembered.find(name); found != remembered.end()) return found->second;
  EVP_PKEY* key = load_raw_public_key(kind, raw);
  if (key == nullptr) {
    throw_if_libcrypto_failed({kind.signs_by, Sha2Kind::kSha256});
    return std::nullopt;
  }
  if (remembered.size() == kMostRemembered) remembered.clear();
  return remembered.emplace(std::move(name), key).first->second;
}

PrivateKey::PrivateKey(EVP_PKEY* owned, const ClassicalMethod& method)
    : key_(owned), public_half_(owned), method_(method) {
  if (method.kind == ClassicalMethod::kEcdsa) {
    EVP_PKEY_set_int_param(key_, OSSL_PKEY_PARAM_EC_INCLUDE_PUBLIC, 0);
  }
}

PrivateKey PrivateKey::generate(const KeyKind& kind, const ClassicalMethod& method) {
  EVP_PKEY* key = kind.bits != 0 ? EVP_PKEY_Q_keygen(nullptr, nullptr, kind.type, kind.bits)
                                 : EVP_PKEY_Q_keygen(nullptr, nullptr, kind.type, kind.curve);
  if (key == nullptr) {
    throw_if_libcrypto_failed(method);
    throw EngineError(std::string("libcrypto failed to make a key for ") + kind.type);
  }
  return {key, method};
}

std::optional<PrivateKey> PrivateKey::load(const KeyKind& kind, const ClassicalMethod& method,
                                           Bytes raw) {
  if (EVP_PKEY* loaded = load_raw_private_key(kind, raw)) {
    PrivateKey key(loaded, method);
    // libcrypto reads more forms than the one that it writes, and other curves.
    const SecretBytes again = key.raw();
    if (again.size() == raw.size() && CRYPTO_memcmp(again.data(), raw.data(), raw.size()) == 0 &&
        (kind.curve == nullptr || key.public_half().curve() == kind.curve) &&
        EVP_PKEY_private_check(context_for(loaded).get()) == 1 &&
        !key.sign(as_bytes("gpusign checks a key")).empty()) {
      return key;
    }
  }
  throw_if_libcrypto_failed(method);
  return std::nullopt;
}

SecretBytes PrivateKey::raw() const {
  if (hash_name(method_) == nullptr) {
    return raw_bytes<SecretBytes>(EVP_PKEY_get_raw_private_key, key_);
  }
  return encoded<SecretBytes>(i2d_PrivateKey, key_);
}

SecretBytes PrivateKey::sign(Bytes message) const {
  const DigestContext context = new_digest_context();
  EVP_PKEY_CTX* settings = nullptr;
  size_t size = EVP_PKEY_get_size(key_);
  SecretBytes signature(size);
  if (EVP_DigestSignInit_ex(context.get(), &settings, hash_name(method_), nullptr, nullptr, key_,
                            nullptr) != 1 ||
      !set_padding(settings, method_) ||
      EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) != 1) {
    throw_if_libcrypto_failed(method_);
    return {};
  }
  signature.resize(size);
  if (public_half_.verify(method_, message, signature) != ClassicalKey::Answer::kValid) return {};
  return signature;
}

}  // namespace classical
}  // namespace gpusign
