#include "formats/x509/oid_names.h"

#include <map>
#include <regex>

namespace gpusign::x509 {
namespace {

// From RFC 5280, 3279, 4055, 5480, 5758, 6962, 7633, 8410 and 9802, NIST's register of algorithms,
// and the CA/Browser Forum's. The schemes' own OIDs are with the schemes.
const std::map<std::string_view, std::string_view>& names() {
  static const std::map<std::string_view, std::string_view> table = {
      {"2.5.29.9", "subjectDirectoryAttributes"},
      {"2.5.29.14", "subjectKeyIdentifier"},
      {"2.5.29.15", "keyUsage"},
      {"2.5.29.16", "privateKeyUsagePeriod"},
      {"2.5.29.17", "subjectAltName"},
      {"2.5.29.18", "issuerAltName"},
      {"2.5.29.19", "basicConstraints"},
      {"2.5.29.20", "cRLNumber"},
      {"2.5.29.21", "reasonCode"},
      {"2.5.29.24", "invalidityDate"},
      {"2.5.29.27", "deltaCRLIndicator"},
      {"2.5.29.28", "issuingDistributionPoint"},
      {"2.5.29.29", "certificateIssuer"},
      {"2.5.29.30", "nameConstraints"},
      {"2.5.29.31", "cRLDistributionPoints"},
      {"2.5.29.32", "certificatePolicies"},
      {"2.5.29.33", "policyMappings"},
      {"2.5.29.35", "authorityKeyIdentifier"},
      {"2.5.29.36", "policyConstraints"},
      {"2.5.29.37", "extKeyUsage"},
      {"2.5.29.46", "freshestCRL"},
      {"2.5.29.54", "inhibitAnyPolicy"},
      {"1.3.6.1.5.5.7.1.1", "authorityInfoAccess"},
      {"1.3.6.1.5.5.7.1.3", "qcStatements"},
      {"1.3.6.1.5.5.7.1.7", "ipAddrBlocks"},
      {"1.3.6.1.5.5.7.1.8", "autonomousSysIds"},
      {"1.3.6.1.5.5.7.1.11", "subjectInfoAccess"},
      {"1.3.6.1.5.5.7.1.14", "proxyCertInfo"},
      {"1.3.6.1.5.5.7.1.24", "tlsFeature"},
      {"1.3.6.1.4.1.11129.2.4.2", "signedCertificateTimestampList"},
      {"1.3.6.1.4.1.11129.2.4.3", "precertificatePoison"},

      {"2.5.29.32.0", "anyPolicy"},
      {"2.23.140.1.1", "extendedValidation"},
      {"2.23.140.1.2.1", "domainValidated"},
      {"2.23.140.1.2.2", "organizationValidated"},
      {"2.23.140.1.2.3", "individualValidated"},

      {"2.5.29.37.0", "anyExtendedKeyUsage"},
      {"1.3.6.1.5.5.7.3.1", "serverAuth"},
      {"1.3.6.1.5.5.7.3.2", "clientAuth"},
      {"1.3.6.1.5.5.7.3.3", "codeSigning"},
      {"1.3.6.1.5.5.7.3.4", "emailProtection"},
      {"1.3.6.1.5.5.7.3.8", "timeStamping"},
      {"1.3.6.1.5.5.7.3.9", "OCSPSigning"},

      {"1.2.840.113549.1.1.1", "rsa"},
      {"1.2.840.113549.1.1.2", "rsa-md2"},
      {"1.2.840.113549.1.1.4", "rsa-md5"},
      {"1.2.840.113549.1.1.5", "rsa-sha1"},
      {"1.2.840.113549.1.1.10", "rsa-pss"},
      {"1.2.840.113549.1.1.11", "rsa-sha256"},
      {"1.2.840.113549.1.1.12", "rsa-sha384"},
      {"1.2.840.113549.1.1.13", "rsa-sha512"},
      {"1.2.840.113549.1.1.14", "rsa-sha224"},
      {"1.2.840.10040.4.1", "dsa"},
      {"1.2.840.10040.4.3", "dsa-sha1"},
      {"2.16.840.1.101.3.4.3.1", "dsa-sha224"},
      {"2.16.840.1.101.3.4.3.2", "dsa-sha256"},
      {"1.2.840.10045.2.1", "ec"},
      {"1.2.840.10045.4.1", "ecdsa-sha1"},
      {"1.2.840.10045.4.3.1", "ecdsa-sha224"},
      {"1.2.840.10045.4.3.2", "ecdsa-sha256"},
      {"1.2.840.10045.4.3.3", "ecdsa-sha384"},
      {"1.2.840.10045.4.3.4", "ecdsa-sha512"},
      {"1.2.840.10045.3.1.1", "p192"},
      {"1.3.132.0.33", "p224"},
      {"1.2.840.10045.3.1.7", "p256"},
      {"1.3.132.0.34", "p384"},
      {"1.3.132.0.35", "p521"},
      {"1.3.132.0.10", "secp256k1"},
      {"1.3.36.3.3.2.8.1.1.7", "brainpoolp256r1"},
      {"1.3.36.3.3.2.8.1.1.11", "brainpoolp384r1"},
      {"1.3.36.3.3.2.8.1.1.13", "brainpoolp512r1"},
      {"1.3.101.110", "x25519"},
      {"1.3.101.111", "x448"},
      {"1.3.101.112", "ed25519"},
      {"1.3.101.113", "ed448"},
      {"2.16.840.1.101.3.4.4.1", "ml-kem-512"},
      {"2.16.840.1.101.3.4.4.2", "ml-kem-768"},
      {"2.16.840.1.101.3.4.4.3", "ml-kem-1024"},
      {"1.2.840.113549.1.9.16.3.17", "hss-lms"},
      {"1.3.6.1.5.5.7.6.34", "xmss"},
      {"1.3.6.1.5.5.7.6.35", "xmss-mt"},
  };
  return table;
}

}  // namespace

std::string name_of_oid(Bytes oid) {
  std::string dotted = der::dotted_oid(oid);
  const auto found = names().find(dotted);
  return found == names().end() ? dotted : std::string(found->second);
}

std::string describe_oid(Bytes oid) {
  std::string dotted = der::dotted_oid(oid);
  const auto found = names().find(dotted);
  return found == names().end() ? dotted : std::string(found->second) + " (" + dotted + ')';
}

std::optional<std::string> parse_oid(std::string_view dotted) {
  constexpr size_t kMaxCharacters = 120;  // Its encoding then has at most 64 bytes.
  static const std::regex pattern(R"(([01]\.[1-3]?\d|2\.(0|[1-9]\d{0,8}))(\.(0|[1-9]\d*))*)");
  if (dotted.size() > kMaxCharacters || !std::regex_match(dotted.begin(), dotted.end(), pattern)) {
    return std::nullopt;
  }
  const SecretBytes encoded = der::encode_oid(dotted);
  return std::string(as_text(der::Reader(encoded).read_encoded_oid()));
}

}  // namespace gpusign::x509
