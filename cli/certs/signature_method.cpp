#include "cli/certs/signature_method.h"

#include <algorithm>
#include <array>

#include "cli/keys/key.h"
#include "formats/x509/oid_names.h"
#include "gpu/api/stateful.h"

namespace gpusign::certs {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kRsaKey = "1.2.840.113549.1.1.1";
constexpr std::string_view kMgf1 = "1.2.840.113549.1.1.8";
constexpr std::string_view kRsaPss = "1.2.840.113549.1.1.10";
constexpr std::string_view kEcKey = "1.2.840.10045.2.1";
constexpr std::string_view kEd25519 = "1.3.101.112";
constexpr std::string_view kEd448 = "1.3.101.113";
constexpr uint32_t kMaxSaltBytes = 2048;  // The largest modulus that libcrypto takes.

struct Hash {
  Sha2Kind kind;
  std::string_view oid;
  std::string_view with_rsa;
  std::string_view with_ecdsa;
};

constexpr auto kHashes = std::to_array<Hash>({
    {Sha2Kind::kSha224, "2.16.840.1.101.3.4.2.4", "1.2.840.113549.1.1.14", "1.2.840.10045.4.3.1"},
    {Sha2Kind::kSha256, "2.16.840.1.101.3.4.2.1", "1.2.840.113549.1.1.11", "1.2.840.10045.4.3.2"},
    {Sha2Kind::kSha384, "2.16.840.1.101.3.4.2.2", "1.2.840.113549.1.1.12", "1.2.840.10045.4.3.3"},
    {Sha2Kind::kSha512, "2.16.840.1.101.3.4.2.3", "1.2.840.113549.1.1.13", "1.2.840.10045.4.3.4"},
});

// RSA with MD5, RSA with SHA-1, ECDSA with SHA-1.
constexpr auto kBroken = std::to_array<std::string_view>(
    {"1.2.840.113549.1.1.4", "1.2.840.113549.1.1.5", "1.2.840.10045.4.1"});

// Only RSA should have the NULL, but others' issuers write it too, and it means nothing.
bool lacks_parameters(const x509::AlgorithmId& id) {
  return id.parameters.empty() || as_text(id.parameters) == "\x05\x00"sv;
}

SignatureMethod refuse(const std::string& with) {
  SignatureMethod method;
  method.refusal = {Reason::kUnsupported, "is signed with " + with};
  return method;
}

SignatureMethod classical(Family family, const ClassicalMethod& how) {
  SignatureMethod method;
  method.family = family;
  method.classical = how;
  return method;
}

Sha2Kind read_hash(Bytes encoded) {
  der::Reader reader(encoded);
  const x509::AlgorithmId id = x509::read_algorithm(reader);
  reader.expect_end();
  const std::string oid = der::dotted_oid(id.oid);
  for (const Hash& hash : kHashes) {
    if (hash.oid == oid && lacks_parameters(id)) return hash.kind;
  }
  throw der::Error("the hash is not SHA-2");
}

uint32_t read_tagged_count(der::Reader& fields, uint8_t tag, uint32_t by_default) {
  if (!fields.next_is(tag)) return by_default;
  der::Reader inside(fields.read(tag));
  const uint32_t count = x509::read_count(inside);
  inside.expect_end();
  return count;
}

// RFC 4055, 3.1. Both hashes default to SHA-1, so both must be there.
SignatureMethod pss_method(Bytes parameters) {
  try {
    der::Reader fields = der::Reader(parameters).read_sequence();
    const Sha2Kind hash = read_hash(fields.read(0xa0));
    der::Reader tagged(fields.read(0xa1));
    const x509::AlgorithmId mask = x509::read_algorithm(tagged);
    tagged.expect_end();
    const Sha2Kind mask_hash = read_hash(mask.parameters);
    const uint32_t salt_bytes = read_tagged_count(fields, 0xa2, 20);
    const uint32_t trailer = read_tagged_count(fields, 0xa3, 1);
    fields.expect_end();
    if (der::dotted_oid(mask.oid) != kMgf1 || salt_bytes > kMaxSaltBytes || trailer != 1) {
      throw der::Error("a parameter is unknown");
    }
    return classical(Family::kRsaPss, {ClassicalMethod::kRsaPss, hash, mask_hash,
                                       static_cast<uint16_t>(salt_bytes)});
  } catch (const der::Error&) {
    return refuse("RSA-PSS, with parameters other than SHA-2 and MGF1");
  }
}

SignatureMethod engine_method(const Algorithm& algorithm, const Prehash* prehash,
                              bool signature_only) {
  warn_if_withdrawn(algorithm);
  const std::string name(algorithm.name);
  if (!signature_only && prehash != nullptr && !algorithm.prehash.in_certificates) {
    return refuse("pre-hashed " + name + ", which " + std::string(algorithm.prehash.rfc) +
                  " forbids; see --signature-only");
  }
  if (!signature_only && algorithm.research) {
    return refuse(name + ", which is for research; see --signature-only");
  }
  SignatureMethod method;
  method.family = Family::kPostQuantum;
  method.algorithm = &algorithm;
  method.prehash = prehash;
  return method;
}

SignatureMethod method_by_oid(const x509::AlgorithmId& id, bool signature_only) {
  const std::string oid = der::dotted_oid(id.oid);
  if (const auto [algorithm, prehash] = meaning_of_oid(oid); algorithm != nullptr) {
    return engine_method(*algorithm, prehash, signature_only);
  }
  for (const Hash& hash : kHashes) {
    using enum ClassicalMethod::Kind;
    if (oid == hash.with_rsa) return classical(Family::kRsa, {kRsaPkcs1, hash.kind});
    if (oid == hash.with_ecdsa) return classical(Family::kEcdsa, {kEcdsa, hash.kind});
  }
  if (oid == kEd25519) return classical(Family::kEd25519, {ClassicalMethod::kEd25519});
  if (oid == kEd448) return classical(Family::kEd448, {ClassicalMethod::kEd448});
  if (std::count(kBroken.begin(), kBroken.end(), oid) != 0) {
    return refuse("a broken hash, as " + x509::describe_oid(id.oid));
  }
  const std::string described = x509::describe_oid(id.oid);
  const std::string name(described == oid ? name_foreign_oid(oid) : "");
  return refuse("the unsupported algorithm " + described +
                (name.empty() ? "" : ", which is " + name));
}

}  // namespace

SignatureMethod method_of(const x509::AlgorithmId& id, bool signature_only) {
  if (der::dotted_oid(id.oid) == kRsaPss) return pss_method(id.parameters);
  SignatureMethod method = method_by_oid(id, signature_only);
  if (!method.refusal.ok() || lacks_parameters(id)) return method;
  return refuse("parameters that the algorithm " + x509::describe_oid(id.oid) + " does not have");
}

KeyType key_type_of(const x509::AlgorithmId& id, Bytes key) {
  const std::string oid = der::dotted_oid(id.oid);
  if (oid == kRsaPss) return {Family::kRsaPss};
  if (oid == kEcKey) return {Family::kEcdsa};
  if (!lacks_parameters(id)) return {};
  if (oid == kRsaKey) return {Family::kRsa};
  if (oid == kEd25519) return {Family::kEd25519};
  if (oid == kEd448) return {Family::kEd448};
  const auto [algorithm, prehash] = meaning_of_oid(oid);
  if (algorithm == nullptr) return {};
  const Algorithm* exact = algorithm_of_key(*algorithm, key);
  return {Family::kPostQuantum, exact != nullptr ? exact : algorithm, prehash != nullptr,
          exact == nullptr};
}

bool KeyType::fits(const SignatureMethod& method) const {
  if (family == Family::kRsa && method.family == Family::kRsaPss) return true;
  if (family != method.family || family == Family::kUnknown) return false;
  if (family != Family::kPostQuantum) return true;
  // A stateful scheme has one OID for all its parameter sets.
  if (algorithm->stateful()) return algorithm->oids == method.algorithm->oids;
  if (algorithm->scheme != method.algorithm->scheme) return false;
  if (method.prehash == nullptr) return !prehash_only;
  return prehash_only || !algorithm->prehash.binds_key;
}

}  // namespace gpusign::certs
