#include "formats/keys/key_file.h"

#include <gtest/gtest.h>

#include <numeric>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"

namespace gpusign {
namespace {

constexpr std::string_view kOid = "1.3.9999.3.11";
constexpr size_t kSecretSize = 200;
constexpr size_t kPublicSize = 100;

SecretBytes from_hex(std::string_view hex) {
  SecretBytes bytes(hex.size());
  bytes.resize(decode_hex(hex, bytes.data()).value());
  return bytes;
}

SecretBytes counting(size_t size, uint8_t first) {
  SecretBytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), first);
  return bytes;
}

std::string text_of(const SecretBytes& bytes) { return std::string(as_text(bytes)); }

SecretBytes der_of(const SecretBytes& pem_text) {
  std::string_view text = as_text(pem_text);
  return pem::decode(pem::take_block(text).value());
}

// Begins with the tag of an octet string, as a bare key may.
SecretBytes secret_key() { return counting(kSecretSize, der::kOctetString); }
SecretBytes public_key() { return counting(kPublicSize, 0x90); }
SecretBytes private_pem() {
  return format_private_key(encode_private_key(kOid, secret_key(), public_key()));
}
SecretBytes public_pem() { return format_public_key(kOid, public_key()); }

testing::AssertionResult refused(Bytes content, std::string_view cause) {
  try {
    return testing::AssertionFailure() << (parse_key_file(content) ? "accepted" : "not recognised");
  } catch (const KeyFileError& error) {
    const bool named = std::string_view(error.what()).find(cause) != std::string_view::npos;
    return testing::AssertionResult(named) << error.what();
  }
}

TEST(Der, ObjectIdentifiersMatchPublishedEncodings) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1.3.9999.3.11", "06052bce0f030b"},
      {"2.16.840.1.101.3.4.3.17", "0609608648016503040311"},
      {"2.999.3", "0603883703"},  // X.690's own example
      {"0.4.0.127.0", "060404007f00"},
      {"2.25.329800735698586629295641978511506172918",  // X.667's, a 128-bit arc
       "06146983f09da7ebcfdee0c7a1a7b2c0948cc8f9d776"}};
  for (const auto& [dotted, hex] : cases) {
    EXPECT_EQ(to_hex(der::encode_oid(dotted)), hex);
    EXPECT_EQ(der::Reader(from_hex(hex)).read_oid(), dotted);
  }
}

TEST(Der, MalformedObjectIdentifiersAreRefused) {
  for (const char* hex : {"0600", "06022b81", "06032b8001", "06028001", "04012b"}) {
    EXPECT_THROW(der::Reader(from_hex(hex)).read_oid(), der::Error) << hex;
  }
}

TEST(Der, LengthsTakeTheirShortestForm) {
  const std::vector<std::pair<size_t, std::string>> cases = {
      {0, "0400"},     {127, "047f"},     {128, "048180"},
      {255, "0481ff"}, {256, "04820100"}, {65536, "0483010000"}};
  for (const auto& [size, head] : cases) {
    const SecretBytes content = counting(size, 0);
    const SecretBytes value = der::encode(der::kOctetString, {content});
    EXPECT_EQ(to_hex(value), head + to_hex(content));
    EXPECT_EQ(to_hex(der::Reader(value).read(der::kOctetString)), to_hex(content));
  }
}

TEST(Der, OtherLengthsAreRefused) {
  const std::string body(512, '0');
  for (const char* head : {"0480", "048101", "04820080", "0484ffffffff", "04881000000000000000"}) {
    EXPECT_THROW(der::Reader(from_hex(head + body)).read(der::kOctetString), der::Error) << head;
  }
}

TEST(Der, BitStringsMustBeWholeBytes) {
  EXPECT_EQ(to_hex(der::Reader(from_hex("030200ab")).read_bits()), "ab");
  EXPECT_THROW(der::Reader(from_hex("030201aa")).read_bits(), der::Error);
  EXPECT_THROW(der::Reader(from_hex("0300")).read_bits(), der::Error);
}

TEST(Pem, LinesHave64Characters) {
  const std::string line(64, 'A');
  EXPECT_EQ(text_of(pem::encode("X", SecretBytes(48))),
            "-----BEGIN X-----\n" + line + "\n-----END X-----\n");
  EXPECT_EQ(text_of(pem::encode("X", SecretBytes(49))),
            "-----BEGIN X-----\n" + line + "\nAA==\n-----END X-----\n");
}

TEST(KeyFile, WrittenFormsAreFixed) {
  EXPECT_EQ(to_hex(der_of(format_public_key(kOid, from_hex("bbbb")))),
            "300e300706052bce0f030b030300bbbb");
  EXPECT_EQ(to_hex(encode_private_key(kOid, from_hex("aaaaaa"), from_hex("bbbb"))),
            "3015020100300706052bce0f030b04070405aaaaaabbbb");
}

TEST(KeyFile, PublicKeyIsReadFromPemAndDer) {
  for (const SecretBytes& content : {public_pem(), der_of(public_pem())}) {
    const KeyFile file = parse_key_file(content).value();
    EXPECT_EQ(file.oid, kOid);
    EXPECT_FALSE(file.private_key);
    EXPECT_EQ(to_hex(file.public_key.value()), to_hex(public_key()));
  }
}

TEST(KeyFile, PrivateKeyIsReadFromPemAndDer) {
  for (const SecretBytes& content : {private_pem(), der_of(private_pem())}) {
    const KeyFile file = parse_key_file(content).value();
    const PrivateKeyParts parts =
        split_private_key(file.private_key.value(), kSecretSize, kPublicSize);
    EXPECT_EQ(file.oid, kOid);
    EXPECT_EQ(to_hex(parts.secret_key), to_hex(secret_key()));
    EXPECT_EQ(to_hex(parts.public_key), to_hex(public_key()));
  }
}

TEST(KeyFile, OlderPrivateFormsHaveNoPublicKey) {
  for (const SecretBytes& form : {secret_key(), der::encode(der::kOctetString, {secret_key()})}) {
    const PrivateKeyParts parts = split_private_key(form, kSecretSize, kPublicSize);
    EXPECT_EQ(to_hex(parts.secret_key), to_hex(secret_key()));
    EXPECT_TRUE(parts.public_key.empty());
  }
}

TEST(KeyFile, SeededFormsAreFixed) {
  EXPECT_EQ(to_hex(encode_seeded_private_key(kOid, from_hex("cc"), from_hex("aaaa"))),
            "3017020100300706052bce0f030b040930070401cc0402aaaa");
  EXPECT_EQ(to_hex(encode_seeded_private_key(kOid, {}, from_hex("aaaa"))),
            "3012020100300706052bce0f030b04040402aaaa");
}

TEST(KeyFile, ASeedIsReadBareTaggedOrBesideItsKey) {
  const SecretBytes seed = counting(32, 0x80);  // Bare, it begins like a tagged one.
  const SecretBytes both = parse_key_file(encode_seeded_private_key(kOid, seed, secret_key()))
                               .value()
                               .private_key.value();
  for (const SecretBytes& form : {seed, der::encode(0x80, {seed}), both}) {
    const PrivateKeyParts parts = split_private_key(form, kSecretSize, kPublicSize);
    EXPECT_EQ(parts.seed, seed);
    EXPECT_EQ(parts.secret_key, form == both ? secret_key() : SecretBytes());
  }
  for (const size_t size : {0, 31, 33}) {
    EXPECT_THROW(
        split_private_key(der::encode(0x80, {counting(size, 0)}), kSecretSize, kPublicSize),
        KeyFileError);
  }
}

TEST(KeyFile, SequencesOfFieldsAreJoined) {
  // Falcon of degree 4: f, g, F and { h }.
  const PrivateKeyParts falcon =
      split_private_key(from_hex("301a0201000401aa0401bb0404cccccccc3009040701020304050607"), 7, 8);
  EXPECT_EQ(to_hex(falcon.secret_key), "52aabbcccccccc");
  EXPECT_EQ(to_hex(falcon.public_key), "0201020304050607");
  const SecretBytes dilithium =
      from_hex("301b020100030200010302000203020003030200040302000503020006");
  EXPECT_EQ(to_hex(split_private_key(dilithium, 6, 8).secret_key), "010203040506");
  EXPECT_THROW(split_private_key(dilithium, 7, 8), KeyFileError);

  const SecretBytes wrapped = from_hex("30070401aa0402bbbb");
  EXPECT_EQ(to_hex(unwrap_public_key(wrapped, 3)), "aabbbb");
  EXPECT_EQ(unwrap_public_key(wrapped, wrapped.size()), wrapped);
}

EncryptedKey sealed(uint64_t iterations) {
  return {{.salt = {1, 2, 3}, .digest = "SHA256", .cost = iterations, .key_bytes = 32},
          "AES-256-CBC",
          std::vector<uint8_t>(16, 4),
          std::vector<uint8_t>(32, 5)};
}

TEST(EncryptedKey, IsHandedToTheDecryptorFromPemAndDer) {
  for (const uint64_t iterations : {1, 127, 128, 32768, 10'000'000}) {
    const EncryptedKey key = sealed(iterations);
    const Decryptor decrypt = [&](const EncryptedKey& read) {
      EXPECT_EQ(read.derivation, key.derivation);
      EXPECT_EQ(encode_encrypted_key(read), encode_encrypted_key(key));
      return der_of(private_pem());
    };
    for (const SecretBytes& content : {format_private_key(key), encode_encrypted_key(key)}) {
      EXPECT_TRUE(survey_key_file(content).encrypted_private_key);
      EXPECT_TRUE(parse_key_file(content, decrypt).value().private_key);
    }
  }
}

TEST(EncryptedKey, WithNoDecryptorAPublicKeyBesideItIsTaken) {
  const std::string both = text_of(format_private_key(sealed(1))) + text_of(public_pem());
  EXPECT_FALSE(parse_key_file(as_bytes(both)).value().private_key);
}

SecretBytes sequence(std::initializer_list<Bytes> parts) {
  return der::encode(der::kSequence, parts);
}
SecretBytes integer(std::string_view hex) { return der::encode(der::kInteger, {from_hex(hex)}); }
SecretBytes octets(size_t size) { return der::encode(der::kOctetString, {counting(size, 0)}); }

SecretBytes envelope(Bytes derivation, size_t iv_bytes = 16, size_t ciphertext_bytes = 16) {
  const SecretBytes aes = sequence({der::encode_oid("2.16.840.1.101.3.4.1.42"), octets(iv_bytes)});
  return sequence(
      {sequence({der::encode_oid("1.2.840.113549.1.5.13"), sequence({derivation, aes})}),
       octets(ciphertext_bytes)});
}

SecretBytes pbkdf2(std::string_view iterations, Bytes rest = {}) {
  return sequence({der::encode_oid("1.2.840.113549.1.5.12"),
                   sequence({octets(16), integer(iterations), rest})});
}

SecretBytes with_scrypt(std::string_view n, std::string_view r, std::string_view p) {
  return envelope(sequence({der::encode_oid("1.3.6.1.4.1.11591.4.11"),
                            sequence({octets(16), integer(n), integer(r), integer(p)})}));
}

TEST(EncryptedKey, WrittenFormIsFixed) {
  const SecretBytes hmac = sequence({der::encode_oid("1.2.840.113549.2.9"), from_hex("0500")});
  const SecretBytes content = envelope(pbkdf2("0927c0", hmac));
  EXPECT_EQ(to_hex(encode_encrypted_key(parse_encrypted_key(content))), to_hex(content));
}

TEST(EncryptedKey, BadLengthsAndCountsAreRefused) {
  EXPECT_EQ(parse_encrypted_key(envelope(pbkdf2("01", integer("20")))).derivation.digest, "SHA1");
  for (const SecretBytes& content :
       {envelope(pbkdf2("01"), 15), envelope(pbkdf2("01"), 16, 31), envelope(pbkdf2("01"), 16, 0),
        envelope(pbkdf2("00")), envelope(pbkdf2("ff")), envelope(pbkdf2("01", integer("10")))}) {
    EXPECT_THROW(parse_encrypted_key(content), der::Error);
  }
  for (const char* iterations : {"00989681", "0100000001", "00ffffffffffffffff"}) {
    EXPECT_THROW(parse_encrypted_key(envelope(pbkdf2(iterations))), KeyFileError);
  }
}

TEST(EncryptedKey, ScryptIsBoundedInMemoryAndTime) {
  EXPECT_EQ(parse_encrypted_key(with_scrypt("100000", "08", "01")).derivation.cost, 1 << 20);
  const std::string_view huge = "010000000000000000";
  for (const SecretBytes& content :
       {with_scrypt("200000", "08", "01"), with_scrypt("100000", "08", "02"),
        with_scrypt("02", "01", "100000"), with_scrypt(huge, "08", "01"),
        with_scrypt(huge, huge, huge)}) {
    EXPECT_THROW(parse_encrypted_key(content), KeyFileError);
  }
  for (const char* cost : {"01", "03", "80", "010000"}) {
    EXPECT_THROW(parse_encrypted_key(with_scrypt(cost, "01", "01")), der::Error) << cost;
  }
}

TEST(KeyFile, PrivateKeysOfOtherSizesAreRefused) {
  const size_t both = kSecretSize + kPublicSize;
  for (const size_t size : {size_t{0}, kSecretSize - 1, kSecretSize + 1, both - 1, both + 1}) {
    const SecretBytes wrapped = der::encode(der::kOctetString, {counting(size, 0)});
    EXPECT_THROW(split_private_key(wrapped, kSecretSize, kPublicSize), KeyFileError) << size;
  }
}

TEST(KeyFile, Version2CarriesAttributesAndAPublicKey) {
  const KeyFile file =
      parse_key_file(from_hex("3016020101300706052bce0f030b0401aaa000810300bbbb")).value();
  EXPECT_EQ(to_hex(file.private_key.value()), "aa");
  EXPECT_EQ(to_hex(file.public_key.value()), "bbbb");
  EXPECT_TRUE(refused(from_hex("300f020102300706052bce0f030b0401aa"), "version"));
}

TEST(KeyFile, TheLeadingZeroBitsOfAStatedPublicKeyArePutBack) {
  const std::string head = "3014020101300706052bce0f030b0401aa8103";
  EXPECT_EQ(parse_key_file(from_hex(head + "028104")).value().public_key,
            (std::vector<uint8_t>{0x20, 0x41}));
  EXPECT_TRUE(refused(from_hex(head + "028105"), "bit string"));
  EXPECT_TRUE(refused(from_hex(head + "088100"), "bit string"));
}

TEST(KeyFile, OrdinaryVariationsOfPemGiveTheSameKey) {
  const std::string plain = text_of(public_pem());
  std::string crlf;
  std::string little_endian = "\xff\xfe";
  std::string big_endian = "\xfe\xff";
  for (const char c : plain) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    little_endian += {c, '\0'};
    big_endian += {'\0', c};
  }
  const std::string certificate = text_of(pem::encode("CERTIFICATE", public_key()));
  for (const std::string& text : {crlf, little_endian, big_endian, "\xef\xbb\xbf" + plain,
                                  "0 is a digit\n" + plain, plain + "and more\n", plain + '\0',
                                  plain.substr(0, plain.size() - 1), certificate + plain}) {
    EXPECT_EQ(to_hex(parse_key_file(as_bytes(text)).value().public_key.value()),
              to_hex(public_key()));
  }
}

TEST(KeyFile, AFileHoldsOneKey) {
  const std::string public_text = text_of(public_pem());
  EXPECT_TRUE(parse_key_file(as_bytes(public_text + text_of(private_pem()))).value().private_key);
  EXPECT_TRUE(refused(as_bytes(public_text + public_text), "more than one key"));
}

TEST(KeyFile, NearMissesAreNamed) {
  const SecretBytes encrypted = from_hex("3010300b06092a864886f70d01050d0401aa");
  EXPECT_TRUE(refused(encrypted, "encrypted"));
  EXPECT_TRUE(refused(pem::encode("ENCRYPTED PRIVATE KEY", encrypted), "encrypted"));
  EXPECT_TRUE(refused(pem::encode("CERTIFICATE", encrypted), "certificate"));
  EXPECT_TRUE(refused(from_hex("30073005a003020102"), "certificate"));
  EXPECT_TRUE(refused(pem::encode("OPENSSH PRIVATE KEY", encrypted), "OPENSSH PRIVATE KEY"));

  std::string text = text_of(public_pem());
  EXPECT_TRUE(refused(as_bytes(text.substr(0, 100)), "END"));
  text[40] = '*';
  EXPECT_TRUE(refused(as_bytes(text), "base64"));
}

TEST(KeyFile, OtherContentIsNotRecognised) {
  for (const std::string_view text : {"", "0", "0123456789abcdef", R"({"msg":"hello"})"}) {
    EXPECT_FALSE(parse_key_file(as_bytes(text))) << text;
  }
}

TEST(KeyFile, DerThatIsCutOrExtendedIsRefused) {
  SecretBytes whole = der_of(private_pem());
  for (size_t size = 5; size < whole.size(); ++size) {
    EXPECT_TRUE(refused(Bytes(whole).first(size), "cut short")) << size;
  }
  whole.push_back(0);
  EXPECT_TRUE(refused(whole, "after its end"));
}

TEST(KeyFile, LimitIsOneMebibyte) {
  SecretBytes text = public_pem();
  text.resize(size_t{1} << 20, '\n');
  EXPECT_TRUE(parse_key_file(text));
  text.push_back('\n');
  EXPECT_TRUE(refused(text, "1 MiB"));
}

}  // namespace
}  // namespace gpusign
