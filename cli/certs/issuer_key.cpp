#include "cli/certs/issuer_key.h"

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

const Failure* refused_key() {
  static const Failure problem{Reason::kUnsupported,
                               "has an issuer whose key libcrypto refuses to verify with"};
  return &problem;
}

}  // namespace

IssuerKey::IssuerKey(const x509::Certificate& certificate, uint32_t id)
    : certificate_(certificate),
      id_(id),
      type_(key_type_of(certificate.key_algorithm, certificate.key)) {}

void IssuerKey::load() const {
  if (type_.family == Family::kEcdsa &&
      !der::Reader(certificate_.key_algorithm.parameters).next_is(der::kOid)) {
    unusable_ = weak_key();
    return;
  }
  key_ = ClassicalKey::from_key_info(certificate_.key_info);
  const bool rsa = type_.family == Family::kRsa || type_.family == Family::kRsaPss;
  if (!key_) {
    unusable_ = bad_key();
  } else if (key_->bits() < (rsa ? kMinRsaBits : kMinCurveBits)) {
    unusable_ = weak_key();
  } else {
    engine_key_ = key_->for_engine();
  }
}

const EngineKey* IssuerKey::for_engine(const x509::Signed& object) const {
  std::call_once(loaded_, [this] { load(); });
  if (!engine_key_ || !engine_key_->takes(object.signature)) return nullptr;
  // An RSA-PSS key may limit its signatures' parameters, and the engine knows no limits. So any
  // other parameters than the key's own go to libcrypto.
  const Bytes limits = certificate_.key_algorithm.parameters;
  const bool is_allowed = type_.family != Family::kRsaPss || limits.empty() ||
                          as_text(limits) == as_text(object.algorithm.parameters);
  return is_allowed ? &*engine_key_ : nullptr;
}

const Failure* IssuerKey::verify_classical(const x509::Signed& object,
                                           const SignatureMethod& method) const {
  std::call_once(loaded_, [this] { load(); });
  if (unusable_ != nullptr) {
    throw_if_libcrypto_failed(method.classical);
    return unusable_;
  }
  const ClassicalKey::Answer answer =
      key_.value().verify(method.classical, object.tbs, object.signature);
  if (answer == ClassicalKey::Answer::kValid) return nullptr;
  // An RSA-PSS key may itself forbid the signature's hash.
  const bool is_refused =
      answer == ClassicalKey::Answer::kRefused && type_.family != Family::kRsaPss;
  return is_refused ? refused_key() : bad_signature();
}

}  // namespace gpusign::certs
