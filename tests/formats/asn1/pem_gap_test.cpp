// What may stand between PEM blocks, and what may not.
#include <gtest/gtest.h>

#include <random>

#include "formats/asn1/pem.h"

namespace gpusign::pem {
namespace {

// NOLINTBEGIN(bugprone-random-generator-seed): the same cases each time.

std::string random_bytes(size_t size, std::mt19937& random) {
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string base64(std::string_view bytes) {
  std::string text(base64_size(bytes.size()), 0);
  encode_base64(as_bytes(bytes), text.data());
  return text;
}

std::string wrap(const std::string& text, size_t width, const std::string& separator) {
  std::string lines;
  for (size_t at = 0; at < text.size(); at += width) lines += separator + text.substr(at, width);
  return lines;
}

std::string replace(const std::string& text, char from, const std::string& to) {
  std::string replaced;
  for (const char c : text) replaced += c == from ? to : std::string(1, c);
  return replaced;
}

TEST(PemGap, CommentsAndDumpsAreHarmless) {
  constexpr const char* kLdapUri =
      "URI:ldap:///CN=Corp,CN=Public%20Key%20Services?certificateRevocationList?base?"
      "objectClass=cRLDistributionPoint\n";
  for (const std::string text : {
           "# BEGIN MANAGED BLOCK\n--------\n\xef\xbb\xbf\x1b[1mMIIT\x1b[0m\x1a",
           "Bag Attributes\n    localKeyID: 01 A0 3F \n    friendlyName: myKeyEntry2024\n",
           "NetLock Arany Főtanúsítvány\n=====\n中国金融认证中心根证书\nКорневой сертификат\n",
           "Autorit\xe9 de certification\n",
           "pin-sha256:StDxdfgMWLN/k1aEMvtKe5qKczDIW/x986eV8LAkF58=\n",
           "DigiCertGlobalRootG2\nDigiCertTLSRSA4096RootG5\nGlobalSignRootCA\n",
           "URI:http://a.example/ExampleAssuredIDG2CodeSigningEuropeRSA4096SHA3842023CA1.crl\n",
           kLdapUri,
           "Signature Algorithms: ECDSA+SHA256:ECDSA+SHA384:Ed25519:Ed448:RSA-PSS+SHA256\n",
       }) {
    const std::string twice = text + text;
    EXPECT_FALSE(find_suspect(twice + twice, true)) << text;
  }
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const std::string hex = to_hex(as_bytes(random_bytes(2000, random)));
    EXPECT_FALSE(find_suspect(hex, true)) << hex;
    EXPECT_FALSE(find_suspect(wrap(wrap(hex, 2, ":"), 54, "\n    "), true)) << hex;
  }
}

TEST(PemGap, Base64IsFoundHoweverItIsLaidOut) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    const std::string digits = base64(random_bytes(300 + random() % 300, random));
    const std::string lines = wrap(digits, 64, "\n");
    std::vector<std::string> forms = {
        digits, base64(lines), replace(replace(digits, '+', "-"), '/', "_"),
        replace(replace(replace(lines, '+', "%2B"), '/', "%2F"), '\n', "%0A"),
        replace(replace(lines, '+', "&#43;"), '/', "\\/")};
    for (const char* separator : {" ", "\n\t", "\r\n> ", "\n# ", "\\n", "<br>", "\xc2\xa0"}) {
      for (const size_t width : {16, 40, 64, 76}) forms.push_back(wrap(digits, width, separator));
    }
    forms.push_back(wrap(digits, 64, "\n2030-01-01T00:00:00Z host service[12]: "));
    for (const std::string& form : forms) ASSERT_TRUE(find_suspect(form, false)) << form;
  }
}

TEST(PemGap, OtherEncodingsAreNamed) {
  const auto found = [](const std::string& text) {
    return find_suspect(text, false).value_or(Suspect{}).what;
  };
  for (const char* hex :
       {"30:82:01:0A:30:81:F0:A0:03:02:01:02:02:01", "3081c83073020101300a0608",
        "0x02, 0x01, 0x00, 0x30, 0x0b, 0x06", "2d2d 2d2d 2d42 4547 494e",
        "&#45;&#66;&#69;&#71;&#73;&#78;", R"(\u002d\u0042\u0045\u0047\u0049\u004e)"}) {
    EXPECT_EQ(found(hex), "a certificate, CRL or key written as numbers") << hex;
  }
  EXPECT_TRUE(found("MIID\nCzCC\n").starts_with("base64"));
  EXPECT_TRUE(found(std::string("-\0-\0-\0-\0-\0", 10)).starts_with("UTF-16"));
  EXPECT_TRUE(found("\u2d2d\u2d2d\u422d").starts_with("PEM in another encoding"));
  EXPECT_EQ(found("\x30\x82\x01\x0a\x02\x01\x02\x06\x03"), kBinaryData);
  EXPECT_EQ(found(wrap(std::string(400, '\xe4'), 64, "\n")), kBinaryData);
}

// NOLINTEND(bugprone-random-generator-seed)

}  // namespace
}  // namespace gpusign::pem
