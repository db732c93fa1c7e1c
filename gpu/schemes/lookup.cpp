// Searches of the registry, by name and by OID.
#include <algorithm>
#include <charconv>

#include "gpu/api/algorithm.h"
#include "gpu/base/ascii.h"

namespace gpusign {
namespace {

// The keys of classical schemes, from RFC 8017, RFC 5480 and RFC 8410.
constexpr auto kClassicalOids = std::to_array<ForeignOids>({
    {"1.2.840.113549.1.1.", 1, 1, "RSA"},
    {"1.2.840.113549.1.1.", 10, 10, "RSA-PSS"},
    {"1.2.840.10045.2.", 1, 1, "ECDSA"},
    {"1.3.101.", 112, 112, "Ed25519"},
    {"1.3.101.", 113, 113, "Ed448"},
});

std::string_view name_among(std::span<const ForeignOids> ranges, std::string_view oid) {
  for (const ForeignOids& range : ranges) {
    if (!oid.starts_with(range.prefix)) continue;
    const std::string_view rest = oid.substr(range.prefix.size());
    unsigned arc = 0;
    const std::errc error = std::from_chars(rest.data(), rest.data() + rest.size(), arc).ec;
    if (error == std::errc() && arc >= range.first && arc <= range.last) return range.name;
  }
  return {};
}

}  // namespace

const Algorithm* find_algorithm(std::string_view name) {
  const FoldedName wanted(name);
  for (const Algorithm& algorithm : algorithms()) {
    if (FoldedName(algorithm.name) == wanted) return &algorithm;
  }
  return nullptr;
}

OidMeaning meaning_of_oid(std::string_view oid) {
  for (const Algorithm& algorithm : algorithms()) {
    if (std::ranges::count(algorithm.oids, oid) != 0) return {&algorithm};
    const PrehashVariant& variant = algorithm.prehash;
    if (variant.hash != nullptr && variant.oid == oid) return {&algorithm, variant.hash};
  }
  return {};
}

std::string_view name_foreign_oid(std::string_view oid) {
  for (const Algorithm& algorithm : algorithms()) {
    const std::string_view name = name_among(algorithm.confusions.foreign_oids, oid);
    if (!name.empty()) return name;
  }
  return name_among(kClassicalOids, oid);
}

}  // namespace gpusign
