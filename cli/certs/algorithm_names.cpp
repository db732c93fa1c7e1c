#include "cli/certs/algorithm_names.h"

#include <bit>

#include "formats/x509/oid_names.h"
#include "gpu/api/algorithm.h"

namespace gpusign::certs {
namespace {

// The bits in the modulus of an RSAPublicKey (RFC 8017, A.1.1).
size_t modulus_bits(Bytes key) {
  const Bytes modulus = x509::sequence_in(key).read_integer();
  return 8 * (modulus.size() - 1) + std::bit_width(modulus.front());
}

}  // namespace

const std::string& AlgorithmNames::of_oid(Bytes oid) {
  constexpr size_t kMostKept = 256;
  if (const auto known = by_oid_.find(as_text(oid)); known != by_oid_.end()) return known->second;
  if (by_oid_.size() == kMostKept) by_oid_.clear();
  std::string name = x509::name_of_oid(oid);
  // An OID that has a name already, as XMSS does, stands for several parameter sets.
  if (const auto [algorithm, prehash] = meaning_of_oid(name); algorithm != nullptr) {
    name = (prehash != nullptr ? "hash-" : "") + std::string(algorithm->name);
  }
  return by_oid_[std::string(as_text(oid))] = name;
}

const std::string& AlgorithmNames::of_signature(const x509::Signed& object) {
  return of_oid(object.algorithm.oid);
}

std::string AlgorithmNames::of_key(const x509::Certificate& certificate) {
  std::string name = of_oid(certificate.key_algorithm.oid);
  try {
    if (name == "rsa" || name == "rsa-pss")
      return name + '-' + std::to_string(modulus_bits(certificate.key));
    if (name != "ec") return name;
    return name + '-' +
           of_oid(x509::fields_of(certificate.key_algorithm.parameters).read_encoded_oid());
  } catch (const der::Error&) {
    return name;  // A leaf's own key may be anything.
  }
}

}  // namespace gpusign::certs
