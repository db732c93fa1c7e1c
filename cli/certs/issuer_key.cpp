#include "cli/certs/issuer_key.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

namespace gpusign::certs {
namespace {

constexpr int kMinRsaBits = 2048;
constexpr int kMinCurveBits = 224;

const Failure* weak_key() {
  static const Failure problem{
      Reason::kUnsupported,
      "has an issuer whose key is too weak: RSA under 2048 bits, or a curve that "
      "is under 224 bits or has no name"};
  return &problem;
}

bool use_pss(EVP_PKEY_CTX* context, const SignatureMethod& method) {
  return EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_PSS_PADDING) > 0 &&
         EVP_PKEY_CTX_set_rsa_mgf1_md_name(context, method.mask_digest, nullptr) > 0 &&
         EVP_PKEY_CTX_set_rsa_pss_saltlen(context, method.salt_bytes) > 0;
}

const Failure* refused_key() {
  static const Failure problem{Reason::kUnsupported,
                               "has an issuer whose key libcrypto refuses to verify with"};
  return &problem;
}

const char* libcrypto_name(Family family) {
  switch (family) {
    case Family::kEcdsa: return "ECDSA";
    case Family::kEd25519: return "ED25519";
    case Family::kEd448: return "ED448";
    default: return "RSA";
  }
}

// Follows a failure, which is the certificate's only if libcrypto had the memory and the
// algorithms to check it. Leaves this thread's error queue empty.
void throw_if_libcrypto_failed(const SignatureMethod& method) {
  while (const unsigned long error = ERR_get_error()) {
    if (ERR_GET_REASON(error) == ERR_R_MALLOC_FAILURE) throw std::bad_alloc();
  }
  const auto require = [](const char* name, auto fetch, auto release) {
    if (name == nullptr) return;
    auto* algorithm = fetch(nullptr, name, nullptr);
    if (algorithm == nullptr) {
      throw std::runtime_error(std::string("libcrypto cannot compute ") + name +
                               "; check OpenSSL's configuration");
    }
    release(algorithm);
  };
  require(libcrypto_name(method.family), EVP_SIGNATURE_fetch, EVP_SIGNATURE_free);
  require(method.digest, EVP_MD_fetch, EVP_MD_free);
  require(method.mask_digest, EVP_MD_fetch, EVP_MD_free);
}

}  // namespace

IssuerKey::IssuerKey(const x509::Certificate& certificate, uint32_t id)
    : certificate_(certificate),
      id_(id),
      type_(key_type_of(certificate.key_algorithm, certificate.key)),
      key_(nullptr, EVP_PKEY_free) {}

void IssuerKey::load() const {
  if (type_.family == Family::kEcdsa &&
      !der::Reader(certificate_.key_algorithm.parameters).next_is(der::kOid)) {
    unusable_ = weak_key();
    return;
  }
  const uint8_t* encoded = certificate_.key_info.data();
  key_.reset(d2i_PUBKEY(nullptr, &encoded, static_cast<long>(certificate_.key_info.size())));
  const bool rsa = type_.family == Family::kRsa || type_.family == Family::kRsaPss;
  if (!key_) {
    unusable_ = bad_key();
  } else if (EVP_PKEY_get_bits(key_.get()) < (rsa ? kMinRsaBits : kMinCurveBits)) {
    unusable_ = weak_key();
  }
}

const Failure* IssuerKey::verify_classical(const x509::Signed& object,
                                           const SignatureMethod& method) const {
  std::call_once(loaded_, [this] { load(); });
  if (unusable_ != nullptr) {
    throw_if_libcrypto_failed(method);
    return unusable_;
  }

  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  if (!context) throw std::bad_alloc();
  EVP_PKEY_CTX* settings = nullptr;
  const bool ready = EVP_DigestVerifyInit_ex(context.get(), &settings, method.digest, nullptr,
                                             nullptr, key_.get(), nullptr) == 1;
  if (ready && (method.family != Family::kRsaPss || use_pss(settings, method)) &&
      EVP_DigestVerify(context.get(), object.signature.data(), object.signature.size(),
                       object.tbs.data(), object.tbs.size()) == 1) {
    return nullptr;
  }
  throw_if_libcrypto_failed(method);
  // An RSA-PSS key may itself forbid the signature's hash.
  return ready || type_.family == Family::kRsaPss ? bad_signature() : refused_key();
}

}  // namespace gpusign::certs
