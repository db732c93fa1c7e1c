#include "cli/keys/foreign_oids.h"

#include <array>
#include <charconv>
#include <climits>

namespace gpusign {
namespace {

// The OIDs whose next arc after `prefix` is from `first` to `last`.
struct Family {
  std::string_view prefix;
  unsigned first;
  unsigned last;
  std::string_view name;
};

// Only OIDs that are not ours are looked up, so a range may span ours.
constexpr auto kFamilies = std::to_array<Family>({
    {"2.16.840.1.101.3.4.4.", 1, 3, "ML-KEM"},
    {"1.3.6.1.4.1.2.267.", 11, 11, "Dilithium-AES"},
    {"1.3.6.1.4.1.2.267.", 12, 12, "the 2023 draft of ML-DSA"},
    {"1.3.9999.3.", 2, 20, "Falcon combined with ECDSA or RSA"},
    {"1.3.9999.6.", 0, UINT_MAX, "SPHINCS+"},
    {"1.3.6.1.5.5.7.6.", 35, 35, "XMSS^MT"},
    {"1.3.6.1.5.5.7.6.", 37, 54, "composite ML-DSA"},
    {"0.4.0.127.0.15.1.1.", 13, 13, "a draft form of XMSS"},
    {"1.2.840.113549.1.9.16.3.", 17, 17, "HSS/LMS"},
    {"1.2.840.113549.1.1.", 1, 1, "RSA"},
    {"1.2.840.113549.1.1.", 10, 10, "RSA-PSS"},
    {"1.2.840.10045.2.", 1, 1, "ECDSA"},
    {"1.3.101.", 112, 112, "Ed25519"},
    {"1.3.101.", 113, 113, "Ed448"},
});

}  // namespace

std::string_view name_foreign_oid(std::string_view oid) {
  for (const Family& family : kFamilies) {
    if (!oid.starts_with(family.prefix)) continue;
    const std::string_view rest = oid.substr(family.prefix.size());
    unsigned arc = 0;
    const std::errc error = std::from_chars(rest.data(), rest.data() + rest.size(), arc).ec;
    if (error == std::errc() && arc >= family.first && arc <= family.last) return family.name;
  }
  return {};
}

}  // namespace gpusign
