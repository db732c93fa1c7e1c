// The values of the extensions that hold lists (RFC 5280, 4.2.1 and 5.2.5). Each reader takes an
// extension's whole value, and throws der::Error if it is malformed. An OID is its encoded content.
#pragma once

#include <vector>

#include "formats/x509/fields.h"

namespace gpusign::x509 {

struct GeneralName {
  // The number of its tag.
  enum Form : uint8_t {
    kOther,
    kEmail,
    kDns,
    kX400,
    kDirectory,
    kEdiParty,
    kUri,
    kIp,
    kRegisteredId
  };
  static constexpr size_t kForms = 9;

  Form form = kOther;
  Bytes value;  // Of a directory name, as read_name() gives it.
};

GeneralName read_general_name(der::Reader& reader);

// Visits each name in the content of a GeneralNames.
template <class Visit>
void for_each_name(Bytes names, const Visit& visit) {
  for (der::Reader reader = fields_of(names); !reader.at_end();) visit(read_general_name(reader));
}

// A GeneralSubtree of nameConstraints.
struct Subtree {
  GeneralName base;
  bool is_excluded = false;
  bool has_distances = false;  // A minimum or a maximum, which RFC 5280 forbids.
};
std::vector<Subtree> read_subtrees(Bytes value);

inline constexpr std::string_view kAnyPolicy("\x55\x1d\x20\x00", 4);

// The OIDs of certificatePolicies, and those of extKeyUsage.
std::vector<std::string_view> read_policies(Bytes value);
std::vector<std::string_view> read_key_purposes(Bytes value);

struct PolicyMapping {
  std::string_view issuer_policy;
  std::string_view subject_policy;
};
std::vector<PolicyMapping> read_policy_mappings(Bytes value);

// ReasonFlags, as named_bits() gives them. The first bit is unused.
using Reasons = uint16_t;
inline constexpr Reasons kAllReasons = 0x7f80;

// A DistributionPointName. At most one of the two is there.
struct PointName {
  std::optional<Bytes> full;      // The content of a GeneralNames.
  std::optional<Bytes> relative;  // That of a relative name, under the name of the CRL's issuer.
};

struct DistributionPoint {
  PointName name;
  Reasons reasons = kAllReasons;
  std::optional<Bytes> crl_issuers;  // The content of a GeneralNames.
};
std::vector<DistributionPoint> read_distribution_points(Bytes value);

// The scope of a CRL. With no such extension it is all certificates of the CRL's issuer.
struct IssuingDistributionPoint {
  PointName name;
  bool only_users = false;
  bool only_cas = false;
  Reasons reasons = kAllReasons;
  bool is_indirect = false;
  bool only_attribute_certificates = false;
};
IssuingDistributionPoint read_issuing_distribution_point(Bytes value);

}  // namespace gpusign::x509
