#include "formats/x509/x509.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <random>

#include "cli/system/descriptor.h"
#include "formats/asn1/pem.h"
#include "formats/x509/bundle.h"
#include "formats/x509/crl.h"
#include "formats/x509/name.h"
#include "formats/x509/oid_names.h"

namespace gpusign::x509 {
namespace {

using namespace std::string_literals;

std::string value(uint8_t tag, const std::string& content) {
  return std::string(as_text(der::encode(tag, {as_bytes(content)})));
}
std::string sequence(const std::string& content) { return value(der::kSequence, content); }
std::string oid(std::string_view dotted) { return std::string(as_text(der::encode_oid(dotted))); }

std::string attribute(std::string_view type, const std::string& text, uint8_t tag = 0x0c) {
  return sequence(oid(type) + value(tag, text));
}
std::string common_name(const std::string& text, uint8_t tag = 0x0c) {
  return value(der::kSet, attribute("2.5.4.3", text, tag));
}
std::string extension(std::string_view type, const std::string& content, bool critical = false) {
  return sequence(oid(type) + (critical ? "\x01\x01\xff" : "") + value(der::kOctetString, content));
}

std::string algorithm() { return sequence(oid("1.3.101.112")); }
std::string two_times() { return value(0x17, "500101000000Z") + value(0x18, "20500101000000Z"); }

std::string wrap(const std::string& fields) {
  return sequence(sequence(fields) + algorithm() + value(der::kBitString, "\0signature"s));
}

std::string certificate() {
  const std::string extensions =
      extension("2.5.29.19", sequence("\x01\x01\xff\x02\x01\x03"), true) +
      extension("2.5.29.15", "\x03\x02\x02\x06") +  // One bit is unused.
      extension("2.5.29.35", sequence(value(0x80, "id"))) + extension("1.2.3", "") +
      extension("1.2.4", "", true);
  return wrap("\xa0\x03\x02\x01\x02\x02\x02\x00\x80"s + algorithm() + sequence(common_name("ca")) +
              sequence(two_times()) + sequence(common_name("leaf")) +
              sequence(algorithm() + value(der::kBitString, "\0key"s)) +
              value(0xa3, sequence(extensions)));
}

std::string crl() {
  const std::string entry = sequence("\x02\x01\x07" + value(0x17, "300101000000Z") +
                                     sequence(extension("2.5.29.29", sequence(""))));
  return wrap("\x02\x01\x01" + algorithm() + sequence(common_name("ca")) + two_times() +
              sequence(entry));
}

std::string shown(const std::string& name) {
  std::string text;
  append_name(text, as_bytes(name));
  return text;
}

TEST(X509, ReadsACertificate) {
  const std::string encoded = certificate();
  const Certificate read = parse_certificate(as_bytes(encoded));
  EXPECT_FALSE(looks_like_crl(as_bytes(encoded)));
  std::string serial;
  append_serial(serial, read.serial);
  EXPECT_EQ(serial, "80");
  EXPECT_EQ(format_time(read.not_before), "1950-01-01T00:00:00Z");
  EXPECT_EQ(read.not_after, 2524608000);
  EXPECT_EQ(quote_name(read.subject), "'CN=leaf'");
  EXPECT_EQ(as_text(read.key), "key");
  EXPECT_EQ(as_text(read.signature), "signature");
  EXPECT_EQ(as_text(read.authority_key_id), "id");
  EXPECT_TRUE(read.is_ca);
  EXPECT_EQ(read.path_length, 3U);
  EXPECT_TRUE(read.allows(kKeyCertSign));
  EXPECT_FALSE(read.allows(kCrlSign));
  EXPECT_EQ(describe_oid(read.unprocessed_extension), "1.2.4");
}

TEST(X509, ReadsACrl) {
  const std::string encoded = crl();
  const Crl read = parse_crl(as_bytes(encoded));
  EXPECT_TRUE(looks_like_crl(as_bytes(encoded)));
  EXPECT_EQ(read.next_update, 2524608000);
  ASSERT_EQ(read.entry_count, 1U);
  Bytes unprocessed;
  const CrlEntry entry = read_crl_entry(unwrap(read.entries, der::kSequence), unprocessed);
  EXPECT_EQ(to_hex(entry.serial), "07");
  EXPECT_EQ(format_time(entry.date), "2030-01-01T00:00:00Z");
  EXPECT_TRUE(entry.issuers);
}

TEST(X509, NamesAndParsesOids) {
  const auto described = [](std::string_view dotted) {
    const std::optional<std::string> encoded = parse_oid(dotted);
    return encoded ? describe_oid(as_bytes(*encoded)) : "none";
  };
  EXPECT_EQ(described("2.5.29.30"), "nameConstraints (2.5.29.30)");
  EXPECT_EQ(described("2.25.329800735698586629295641978511506172918"),
            "2.25.329800735698586629295641978511506172918");
  for (const char* bad : {"", "1", "3.1", "1.40", "1.2.", "1.2.03", "1.2.x", " 1.2", "server"}) {
    EXPECT_EQ(described(bad), "none") << bad;
  }
}

TEST(X509, NoByteChangesWithoutChangingWhatIsVerified) {
  const auto verified = [](const std::string& encoded) {
    const Bytes bytes = as_bytes(encoded);
    const Signed read =
        looks_like_crl(bytes) ? Signed(parse_crl(bytes)) : Signed(parse_certificate(bytes));
    EXPECT_FALSE(quote_name(read.issuer).empty() || comparable_name(read.issuer).empty());
    return to_hex(read.tbs) + ' ' + to_hex(read.signature);
  };
  for (const std::string& encoded : {certificate(), crl()}) {
    const std::string original = verified(encoded);
    for (size_t bit = 0; bit < 8 * encoded.size(); ++bit) {
      EXPECT_THROW(verified(encoded.substr(0, bit / 8)), der::Error);
      std::string changed = encoded;
      changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
      std::string outcome;
      try {
        outcome = verified(changed);
      } catch (const der::Error& error) {
        outcome = error.what();
      }
      EXPECT_NE(outcome, original) << bit;
    }
  }
}

TEST(X509, ShowsNamesWithoutAmbiguity) {
  const std::string pair = attribute("2.5.4.10", "a+b") + attribute("1.2.3", "\x01", der::kInteger);
  EXPECT_EQ(shown(value(der::kSet, pair) + common_name("#c,\n ")),
            R"(CN=\#c\,\0a\ ,1.2.3=#020101+O=a\+b)");
  EXPECT_EQ(shown(common_name("\0\xe9\x20\xac"s, 0x1e)), "CN=é€");
  EXPECT_EQ(shown(common_name("\xe9", 0x14)), "CN=é");
  EXPECT_EQ(shown(common_name("\xe9")), "CN=#0c01e9");
}

TEST(X509, ComparesNamesByMeaning) {
  const auto same = [](const std::string& a, const std::string& b) {
    return comparable_name(as_bytes(a)) == comparable_name(as_bytes(b));
  };
  EXPECT_TRUE(same(common_name("a b"), common_name(" A \t B ", 0x13)));
  EXPECT_TRUE(same(common_name("a"), common_name("\0A"s, 0x1e)));
  const std::string x = attribute("2.5.4.10", "x");
  const std::string y = attribute("2.5.4.3", "y");
  EXPECT_TRUE(same(value(der::kSet, x + y), value(der::kSet, y + x)));
  EXPECT_FALSE(
      same(value(der::kSet, x) + value(der::kSet, y), value(der::kSet, y) + value(der::kSet, x)));
  EXPECT_FALSE(same(common_name("a b"), common_name("ab")));
  EXPECT_FALSE(same(common_name("a"), common_name("a", der::kOctetString)));
  EXPECT_FALSE(same(common_name("a") + common_name("b"),
                    value(der::kSet, attribute("2.5.4.3", "a") + attribute("2.5.4.3", "b"))));
}

// A line for each entry. A file is cut unseen, and a pipe by reading it.
std::string scan(const std::string& text, size_t target, bool piped) {
  std::array<int, 2> ends = {memfd_create("bundle", 0), -1};
  if (piped) {
    close(ends[0]);
    EXPECT_EQ(pipe(ends.data()), 0);
  }
  const Descriptor input(ends[0]);
  EXPECT_EQ(write_fully(ends[piped ? 1 : 0], text), 0);
  piped ? close(ends[1]) : lseek(ends[0], 0, SEEK_SET);

  BundleCutter cutter(input.get(), kMaxCertificateBytes);
  BundlePiece piece;
  Found entry;
  Buffer encoded;
  std::string entries;
  for (uint64_t lines = 0; cutter.cut(piece, target);) {
    BundleScanner scanner(piece);
    for (; scanner.next(entry, encoded); encoded.clear()) {
      if (entry.line) entries += std::to_string(lines + *entry.line) + ' ';
      entries += entry.kind == Found::kObject ? encoded.view() : entry.fault.detail;
      entries += '\n';
    }
    lines += scanner.line_feeds();
  }
  return entries;
}

std::string block(std::string_view label, std::string_view content) {
  return std::string(as_text(pem::encode(label, as_bytes(content))));
}

TEST(X509Bundle, GivesObjectsWithTheirLines) {
  const std::string key = block("PRIVATE KEY", "secret");
  const std::string long_text(200, 'x');
  EXPECT_EQ(
      scan(key + "note\n" + block("CERTIFICATE", long_text) + block("X509 CRL", "b"), 1, false),
      "4 " + long_text + "\n11 b\n");
  EXPECT_EQ(scan(key + key, 1, false), "it holds no certificate or CRL in PEM or DER\n");
  EXPECT_EQ(scan(crl() + certificate(), 1, true), crl() + '\n' + certificate() + '\n');
}

TEST(X509Bundle, EntriesDoNotDependOnTheCuts) {
  const std::vector<std::string> parts = {block("CERTIFICATE", std::string(100, 'c')),
                                          block("PUBLIC KEY", "k"),
                                          block("PKCS7", "p"),
                                          "-----BEGIN CERTIFICATE-----",
                                          "-----END CERTIFICATE",
                                          "-----",
                                          "BEGIN ",
                                          "\n",
                                          "\r\n",
                                          "MIIA",
                                          "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7",
                                          "a0 03 02 ",
                                          "01 02 02",
                                          "\x01\x02\x03",
                                          std::string(200, '\xe9'),
                                          "\0"s,
                                          crl()};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  for (int round = 0; round < 400; ++round) {
    std::string text;
    for (size_t count = random() % 14; count > 0; --count) text += parts[random() % parts.size()];
    const std::string whole = scan(text, kMaxPieceTarget, false);
    EXPECT_FALSE(whole.empty());
    for (const size_t target : {1, 40, 300}) {
      ASSERT_EQ(scan(text, target, false), whole) << text;
      ASSERT_EQ(scan(text, target, true), whole) << text;
    }
  }
}

}  // namespace
}  // namespace gpusign::x509
