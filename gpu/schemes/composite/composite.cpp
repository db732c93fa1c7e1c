// The sets of composite ML-DSA.
#include "gpu/schemes/composite/composite.h"

#include <algorithm>
#include <deque>

#include "gpu/kernel/scheme.h"
#include "gpu/schemes/classical/classical.h"

namespace gpusign::composite {
namespace {

using classical::KeyKind;
using enum ClassicalMethod::Kind;
using Hash = Composite::Hash;

constexpr KeyKind kP521 = {"EC", kEcdsa, "secp521r1"};
constexpr KeyKind kBrainpool256 = {"EC", kEcdsa, "brainpoolP256r1"};
constexpr KeyKind kBrainpool384 = {"EC", kEcdsa, "brainpoolP384r1"};
constexpr KeyKind kCurve25519 = {"ED25519", kEd25519};
constexpr KeyKind kCurve448 = {"ED448", kEd448};

// A classical half, with its sizes at most, and its rough times on one core.
struct Half {
  const KeyKind* kind;
  ClassicalMethod method;
  size_t public_key_bytes;
  size_t secret_key_bytes;
  size_t signature_bytes;
  double sign_seconds;
  double verify_seconds;
};

constexpr Half with_pss(Half half) {
  const Sha2Kind hash = half.method.hash;
  half.method = {kRsaPss, hash, hash, static_cast<uint16_t>(digest_bytes(hash))};
  return half;
}

constexpr Half kWithRsa2048 = {
    &classical::kRsa2048, {kRsaPkcs1, Sha2Kind::kSha256}, 270, 1194, 256, 600e-6, 30e-6};
constexpr Half kWithRsa3072 = {
    &classical::kRsa3072, {kRsaPkcs1, Sha2Kind::kSha256}, 398, 1770, 384, 2e-3, 60e-6};
constexpr Half kWithRsa4096 = {
    &classical::kRsa4096, {kRsaPkcs1, Sha2Kind::kSha384}, 526, 2351, 512, 5e-3, 100e-6};
constexpr Half kWithP256 = {
    &classical::kP256, {kEcdsa, Sha2Kind::kSha256}, 65, 51, 72, 30e-6, 100e-6};
constexpr Half kWithP384 = {
    &classical::kP384, {kEcdsa, Sha2Kind::kSha384}, 97, 64, 104, 1e-3, 800e-6};
constexpr Half kWithP521 = {&kP521, {kEcdsa, Sha2Kind::kSha512}, 133, 82, 139, 300e-6, 600e-6};
constexpr Half kWithBp256 = {&kBrainpool256, {kEcdsa, Sha2Kind::kSha256}, 65, 52, 72, 400e-6,
                             400e-6};
constexpr Half kWithBp384 = {&kBrainpool384, {kEcdsa, Sha2Kind::kSha384}, 97, 68, 104, 1e-3,
                             800e-6};
constexpr Half kWithEd25519 = {&kCurve25519, {kEd25519}, 32, 32, 64, 50e-6, 130e-6};
constexpr Half kWithEd448 = {&kCurve448, {kEd448}, 57, 57, 114, 250e-6, 250e-6};

// The integers of an RSAPrivateKey lose their leading zeros.
constexpr size_t kRsaSlackBytes = 16;

struct Set {
  std::string_view name;  // It begins with its ML-DSA set's, and ends with its pre-hash's.
  std::string_view label;
  Half half;
  std::string_view known_answer;  // Of the ML-DSA half, since the other is random.
};

// In the order of their OIDs.
constexpr std::string_view kOidPrefix = "1.3.6.1.5.5.7.6.";
constexpr int kFirstArc = 37;
constexpr auto kSets = std::to_array<Set>({
    {"mldsa44-rsa2048-pss-sha256", "COMPSIG-MLDSA44-RSA2048-PSS-SHA256", with_pss(kWithRsa2048),
     "94aaa81b7b606164bf5c261ff1950402"},
    {"mldsa44-rsa2048-pkcs15-sha256", "COMPSIG-MLDSA44-RSA2048-PKCS15-SHA256", kWithRsa2048,
     "14ceaff6b684ed9f4484163282723da2"},
    {"mldsa44-ed25519-sha512", "COMPSIG-MLDSA44-Ed25519-SHA512", kWithEd25519,
     "2749a0195aa42603261c64b02b5477f2"},
    {"mldsa44-ecdsa-p256-sha256", "COMPSIG-MLDSA44-ECDSA-P256-SHA256", kWithP256,
     "3febef706a1150e7f81910e088d689be"},
    {"mldsa65-rsa3072-pss-sha512", "COMPSIG-MLDSA65-RSA3072-PSS-SHA512", with_pss(kWithRsa3072),
     "968c216ff853bf44516cf6b6dd27c8f9"},
    {"mldsa65-rsa3072-pkcs15-sha512", "COMPSIG-MLDSA65-RSA3072-PKCS15-SHA512", kWithRsa3072,
     "ba0b17df3ad98fbe08f431f8477bfd56"},
    {"mldsa65-rsa4096-pss-sha512", "COMPSIG-MLDSA65-RSA4096-PSS-SHA512", with_pss(kWithRsa4096),
     "26c5bd35229f111a93573b3e71680b08"},
    {"mldsa65-rsa4096-pkcs15-sha512", "COMPSIG-MLDSA65-RSA4096-PKCS15-SHA512", kWithRsa4096,
     "76403186f9b81fa8a1915b4b07941015"},
    {"mldsa65-ecdsa-p256-sha512", "COMPSIG-MLDSA65-ECDSA-P256-SHA512", kWithP256,
     "ee8575cde51c0fe1318d6dba385cc73d"},
    {"mldsa65-ecdsa-p384-sha512", "COMPSIG-MLDSA65-ECDSA-P384-SHA512", kWithP384,
     "f23330fe55d29503e8b00d905e8f31d8"},
    {"mldsa65-ecdsa-brainpoolp256r1-sha512", "COMPSIG-MLDSA65-ECDSA-BP256-SHA512", kWithBp256,
     "4c56ffebf78f909b104dd5c2b9f019a2"},
    {"mldsa65-ed25519-sha512", "COMPSIG-MLDSA65-Ed25519-SHA512", kWithEd25519,
     "278825c89f886f118ff685d081f66b3c"},
    {"mldsa87-ecdsa-p384-sha512", "COMPSIG-MLDSA87-ECDSA-P384-SHA512", kWithP384,
     "42fa2240f16c7edf32ccc82db4fbb17a"},
    {"mldsa87-ecdsa-brainpoolp384r1-sha512", "COMPSIG-MLDSA87-ECDSA-BP384-SHA512", kWithBp384,
     "3c867d0acb0b2e6fabcafb69fdfa4e74"},
    {"mldsa87-ed448-shake256", "COMPSIG-MLDSA87-Ed448-SHAKE256", kWithEd448,
     "650e4bec32d3d8409fb2a36eda200bd1"},
    {"mldsa87-rsa3072-pss-sha512", "COMPSIG-MLDSA87-RSA3072-PSS-SHA512", with_pss(kWithRsa3072),
     "b86e3598f51db4751fd1562cbd8a1b04"},
    {"mldsa87-rsa4096-pss-sha512", "COMPSIG-MLDSA87-RSA4096-PSS-SHA512", with_pss(kWithRsa4096),
     "936d7a72c3de6e6d421aa3b64f155e57"},
    {"mldsa87-ecdsa-p521-sha512", "COMPSIG-MLDSA87-ECDSA-P521-SHA512", kWithP521,
     "f9fcf60a9c6b57e187173403b5b1b435"},
});

// Entrust's and OpenCA's arcs, under which the same names meant other bytes.
constexpr std::string_view kOlderDraft = "an older draft of composite signatures";
constexpr auto kForeignOids = std::to_array<ForeignOids>({
    {"2.16.840.1.114027.80.", 4, 4, kOlderDraft},
    {"2.16.840.1.114027.80.5.", 1, 1, kOlderDraft},
    {"2.16.840.1.114027.80.", 7, 9, kOlderDraft},
    {"1.3.6.1.4.1.18227.2.", 1, 1, kOlderDraft},
});

Hash hash_of(const Set& set) {
  if (set.name.ends_with("shake256")) return Hash::kShake256;
  return set.name.ends_with("sha256") ? Hash::kSha256 : Hash::kSha512;
}

// What an Algorithm points to.
struct Parts {
  Composite composite;
  Scheme scheme;
  std::string oid;
};

Algorithm describe(const Set& set, int arc, std::span<const Algorithm> earlier) {
  const std::string ml_dsa_name = "ml-dsa-" + std::string(set.name.substr(5, 2));
  const auto ml_dsa = std::ranges::find(earlier, ml_dsa_name, &Algorithm::name);
  const Half& half = set.half;
  const bool is_ecdsa = half.method.kind == kEcdsa;
  static std::deque<Parts> all;
  Parts& parts = all.emplace_back();
  parts.composite = {set.label, hash_of(set), static_cast<size_t>(ml_dsa - earlier.begin()),
                     half.kind, half.method};
  parts.oid = std::string(kOidPrefix) + std::to_string(arc);
  Scheme& scheme = parts.scheme;
  scheme.min_signature_bytes = ml_dsa->signature_bytes + (is_ecdsa ? 8 : half.signature_bytes);
  scheme.max_signature_bytes = ml_dsa->signature_bytes + half.signature_bytes;
  scheme.cpu_sign_seconds =
      ml_dsa->scheme->cpu_sign_seconds + half.sign_seconds + half.verify_seconds;
  scheme.cpu_verify_seconds = ml_dsa->scheme->cpu_verify_seconds + half.verify_seconds;
  return {.name = set.name,
          .scheme_name = "composite ML-DSA",
          .scheme = &scheme,
          .form = 0,
          .public_key_bytes = ml_dsa->public_key_bytes + half.public_key_bytes,
          .secret_key_bytes = kSeedBytes + half.secret_key_bytes,
          .signature_bytes = scheme.max_signature_bytes,
          .nist_category = ml_dsa->nist_category,
          .status = "IETF draft",
          .research = false,
          .features = {.context = true},
          .oids = {parts.oid},
          .known_answer = {set.known_answer},
          .key_forms = {.private_key = PrivateKeyForm::kBare,
                        .secret_slack_bytes = half.kind->bits != 0 ? kRsaSlackBytes : 0},
          .confusions = {kForeignOids},
          .composite = &parts.composite};
}

}  // namespace

void add_algorithms(std::vector<Algorithm>& list) {
  int arc = kFirstArc;
  for (const Set& set : kSets) list.push_back(describe(set, arc++, list));
}

}  // namespace gpusign::composite
