#include "cli/certs/purpose.h"

#include <algorithm>

#include "formats/x509/extensions.h"
#include "formats/x509/oid_names.h"

namespace gpusign::certs {
namespace {

using namespace x509;

constexpr std::string_view kAnyPurpose("\x55\x1d\x25\x00", 4);

struct Named {
  std::string_view name;
  std::string_view oid;
  uint8_t key_usages;
  bool must_be_named;
};

constexpr auto kNamed = std::to_array<Named>({
    {"server", "1.3.6.1.5.5.7.3.1", kDigitalSignature | kKeyEncipherment | kKeyAgreement, false},
    {"client", "1.3.6.1.5.5.7.3.2", kDigitalSignature | kKeyAgreement, false},
    {"code", "1.3.6.1.5.5.7.3.3", kDigitalSignature, true},
    {"email", "1.3.6.1.5.5.7.3.4",
     kDigitalSignature | kNonRepudiation | kKeyEncipherment | kKeyAgreement, false},
    {"timestamp", "1.3.6.1.5.5.7.3.8", kDigitalSignature | kNonRepudiation, true},
});

Failure check_key_purposes(const Certificate& certificate, std::string_view oid, bool by_name) {
  if (!certificate.key_purposes && !by_name) return {};
  std::vector<std::string_view> listed;
  try {
    if (certificate.key_purposes) listed = read_key_purposes(*certificate.key_purposes);
  } catch (const der::Error&) {
    return {Reason::kBadPurpose, "has a malformed extended key usage"};
  }
  const auto grants = [&](std::string_view one) {
    return one == oid || (one == kAnyPurpose && !by_name);
  };
  if (std::ranges::any_of(listed, grants)) return {};
  return {Reason::kBadPurpose, "lacks the key purpose " + describe_oid(as_bytes(oid))};
}

}  // namespace

std::optional<Purpose> Purpose::parse(std::string_view text) {
  for (const Named& named : kNamed) {
    if (text != named.name && text != named.oid) continue;
    return Purpose{parse_oid(named.oid).value_or(""), named.key_usages, named.must_be_named};
  }
  std::optional<std::string> encoded = parse_oid(text);
  return encoded ? std::optional(Purpose{std::move(*encoded)}) : std::nullopt;
}

Failure Purpose::check_issuer(const Certificate& certificate) const {
  return check_key_purposes(certificate, oid, false);
}

Failure Purpose::check_subject(const Certificate& certificate) const {
  // The intermediates in a bundle are there to issue, and their own keys need serve nothing.
  if (certificate.is_ca && certificate.allows(kKeyCertSign)) return check_issuer(certificate);
  if (key_usages != 0 && !certificate.allows(key_usages)) {
    return {Reason::kBadPurpose, "has a key usage that rules out " + describe_oid(as_bytes(oid))};
  }
  return check_key_purposes(certificate, oid, must_be_named);
}

}  // namespace gpusign::certs
