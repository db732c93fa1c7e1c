// What a scheme declares about each of its algorithms besides the mathematics: how its keys are
// stored, its pre-hash variant, what it is confused with, and its known answer.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gpusign {

struct Prehash;

// What is written in the privateKey field of PKCS#8. Every form is read.
enum class PrivateKeyForm : uint8_t {
  kWithPublicKey,  // OCTET STRING (sk ‖ pk), for a scheme that has no standard form.
  kWithSeed,       // RFC 9881's `both`, or its `expandedKey` if the seed is unknown.
  kBare,           // The key's own bytes, as in RFC 9909 and for a composite.
};

// The encodings of an algorithm's keys.
struct KeyForms {
  PrivateKeyForm private_key = PrivateKeyForm::kWithPublicKey;
  bool secret_ends_with_public_key = false;
  // Raw keys begin with a header byte, which some libraries leave out.
  bool header_byte = false;
  // Raw keys have the sizes of seeds, of their hex, and of other sets' keys of the opposite kind,
  // so a size does not tell a public key from a secret.
  bool ambiguous_sizes = false;
  size_t secret_slack_bytes = 0;  // How much shorter than the longest a secret key may be.
};

// The pre-hash variant of an algorithm, such as HashML-DSA, as keys and certificates name it.
struct PrehashVariant {
  const Prehash* hash = nullptr;  // The hash that `oid` implies. Null if there is no such variant.
  std::string_view oid;
  std::string_view rfc;          // The source of the two rules below, as messages cite it.
  bool in_certificates = false;  // Certificates and CRLs may be signed with it.
  bool binds_key = false;  // A key serves only the mode, pure or pre-hash, that its OID names.
};

// The OIDs of an algorithm that gpusign lacks: those whose arc after `prefix` is from `first` to
// `last`. Our own OIDs are looked up first, so a range may span them.
struct ForeignOids {
  std::string_view prefix;
  unsigned first;
  unsigned last;
  std::string_view name;
};

// Another of our algorithms, whose public keys have the same size and layout.
struct Lookalike {
  std::string_view name;  // Empty if there is none.
  std::string_view warning;
};

// A signature from which another library's known mistake has been removed.
struct MendedSignature {
  std::vector<uint8_t> bytes;
  std::string_view mistake;  // It reads well after "the signature".
};

// What users mistake for an algorithm's keys and signatures. It serves error messages only.
struct Confusions {
  std::span<const ForeignOids> foreign_oids;
  Lookalike lookalike{};
  // Gives nothing if the signature shows no known mistake.
  std::optional<MendedSignature> (*mend_signature)(std::span<const uint8_t> signature) = nullptr;
};

// Message sizes around the ends of hash blocks, and one long enough to be hashed on the host.
inline constexpr std::array<size_t, 13> kTestMessageSizes = {0,  1,  7,   8,   32,   33,   95,
                                                             96, 97, 231, 232, 5000, 70000};

// What self_test() expects of every back end.
struct KnownAnswer {
  // 16 bytes, in hex, of SHAKE256(a seeded public key ‖ its signature of each message).
  std::string_view digest;
  std::span<const size_t> message_sizes = kTestMessageSizes;
};

}  // namespace gpusign
