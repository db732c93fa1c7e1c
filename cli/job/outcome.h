// Verdicts, their reasons, and the counts of each.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "cli/system/errors.h"
#include "formats/io/fault.h"

namespace gpusign {

enum class Verdict : uint8_t { kValid, kInvalid, kError };

enum class Reason : uint8_t {
  kNone,
  kBadSignature,
  kUntrustedKey,
  kModified,
  kMissing,
  kAdded,
  kBadSeal,
  kWrongLabel,
  kStale,
  kTooFewSigners,
  kExpired,
  kNotYetValid,
  kRevoked,
  kNoIssuer,
  kNotACa,
  kPathTooLong,
  kBadKeyUsage,
  kBadCrl,
  kNoCrl,
  kNameConstraint,
  kBadPolicy,
  kBadPurpose,
  kBadExtension,
  kExpiresSoon,
  kMalformed,
  kUnknownKey,
  kBadKey,
  kUnsupported,
  kUnreadable,
  kTooLarge,
};

struct ReasonInfo {
  std::string_view name;
  Verdict verdict;
};

// Indexed by Reason.
inline constexpr auto kReasons = std::to_array<ReasonInfo>({
    {"", Verdict::kValid},
    {"bad_signature", Verdict::kInvalid},
    {"untrusted_key", Verdict::kInvalid},
    {"modified", Verdict::kInvalid},
    {"missing", Verdict::kInvalid},
    {"added", Verdict::kInvalid},
    {"bad_seal", Verdict::kInvalid},
    {"wrong_label", Verdict::kInvalid},
    {"stale", Verdict::kInvalid},
    {"too_few_signers", Verdict::kInvalid},
    {"expired", Verdict::kInvalid},
    {"not_yet_valid", Verdict::kInvalid},
    {"revoked", Verdict::kInvalid},
    {"no_issuer", Verdict::kInvalid},
    {"not_a_ca", Verdict::kInvalid},
    {"path_too_long", Verdict::kInvalid},
    {"bad_key_usage", Verdict::kInvalid},
    {"bad_crl", Verdict::kInvalid},
    {"no_crl", Verdict::kInvalid},
    {"name_constraint", Verdict::kInvalid},
    {"bad_policy", Verdict::kInvalid},
    {"bad_purpose", Verdict::kInvalid},
    {"bad_extension", Verdict::kInvalid},
    {"expires_soon", Verdict::kInvalid},
    {"malformed", Verdict::kError},
    {"unknown_key", Verdict::kError},
    {"bad_key", Verdict::kError},
    {"unsupported", Verdict::kError},
    {"unreadable", Verdict::kError},
    {"too_large", Verdict::kError},
});

inline std::string_view name_of(Reason reason) {
  return kReasons[static_cast<size_t>(reason)].name;
}
inline Verdict verdict_of(Reason reason) { return kReasons[static_cast<size_t>(reason)].verdict; }
std::string_view name_of(Verdict verdict);

// What is wrong with a record, a file or a certificate, if anything.
struct Failure {
  // Records the failure. Returns false, so that a failed step can end with `return fail(...)`.
  bool fail(Reason why, std::string clause = {}) { return fail({why, std::move(clause)}); }
  bool fail(Failure failure) {
    *this = std::move(failure);
    return false;
  }

  [[nodiscard]] bool ok() const { return reason == Reason::kNone; }
  [[nodiscard]] bool is_error() const { return verdict_of(reason) == Verdict::kError; }

  Reason reason = Reason::kNone;
  std::string detail = {};  // NOLINT(readability-redundant-member-init): so it may be left out.
};

inline Failure failure_of(const Fault& fault) {
  constexpr std::array kByKind = {Reason::kMalformed, Reason::kTooLarge, Reason::kUnreadable};
  return {kByKind[fault.kind], fault.detail};
}

struct Tally {
  void add(Reason reason) { ++by_reason[static_cast<size_t>(reason)]; }
  void add(const Tally& other);

  [[nodiscard]] uint64_t records() const;
  [[nodiscard]] uint64_t count(Verdict verdict) const;
  [[nodiscard]] uint64_t count(Reason reason) const {
    return by_reason[static_cast<size_t>(reason)];
  }
  [[nodiscard]] Exit exit_status() const;

  std::array<uint64_t, kReasons.size()> by_reason{};
  uint64_t partly_signed = 0;  // Records whose own fields `sign` passed through.
  bool used_cpu = false;
  bool used_gpu = false;
};

}  // namespace gpusign
