#include "gpu/text/encoding.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <vector>

#include "formats/json/string.h"
#include "gpu/base/instruction_set.h"

namespace gpusign {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// RFC 4648, a bit at a time.
std::string spell(std::string_view bytes, std::string_view digits, size_t width) {
  std::string text;
  for (size_t first = 0; first < 8 * bytes.size(); first += width) {
    size_t digit = 0;
    for (size_t bit = first; bit < first + width; ++bit) {
      digit = 2 * digit + (bit < 8 * bytes.size() ? bytes[bit / 8] >> (7 - bit % 8) & 1 : 0);
    }
    text += digits[digit];
  }
  return text;
}

// Buffers of the exact size let a sanitizer see any overrun.
std::string base64_of(std::string_view bytes) {
  const std::vector<uint8_t> in(bytes.begin(), bytes.end());
  std::vector<char> out(base64_size(in.size()));
  return {out.data(), encode_base64(in, out.data())};
}

template <auto kDecode>
std::optional<std::string> decoded(std::string_view text) {
  const std::vector<char> in(text.begin(), text.end());
  std::vector<uint8_t> out(in.size());
  const std::optional<size_t> size = kDecode({in.data(), in.size()}, out.data());
  if (!size) return std::nullopt;
  return std::string(as_text({out.data(), *size}));
}

class Encoding : public testing::TestWithParam<InstructionSet> {
 protected:
  void SetUp() override {
    if (!can_run(GetParam())) GTEST_SKIP() << "this processor has no " << name_of(GetParam());
    force_instruction_set(GetParam());
  }
  void TearDown() override { force_instruction_set(before_); }

 private:
  InstructionSet before_ = instruction_set_in_use();
};

INSTANTIATE_TEST_SUITE_P(Sets, Encoding, testing::ValuesIn(kInstructionSets),
                         [](const auto& set) { return std::string(name_of(set.param)); });

TEST_P(Encoding, GivesTheAnswersOfRfc4648) {
  EXPECT_EQ(base64_of("f"), "Zg==");
  EXPECT_EQ(base64_of("fooba"), "Zm9vYmE=");
  EXPECT_EQ(base64_of("foobar"), "Zm9vYmFy");
  EXPECT_EQ(decoded<decode_hex>("666F6F626172"), "foobar");
}

TEST_P(Encoding, AgreesWithAPlainCodecAtEveryLength) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  for (std::string bytes; bytes.size() < 200; bytes += static_cast<char>(random())) {
    const std::string hex = spell(bytes, kHexDigits, 4);
    const std::string bare = spell(bytes, kBase64Digits, 6);
    const std::string padded = bare + std::string(-bare.size() % 4, '=');
    EXPECT_EQ(to_hex(as_bytes(bytes)), hex);
    EXPECT_EQ(base64_of(bytes), padded);
    EXPECT_EQ(decoded<decode_hex>(hex), bytes);
    EXPECT_EQ(decoded<decode_base64>(bare), bytes);
    EXPECT_EQ(decoded<decode_base64>(padded), bytes);
  }
}

TEST_P(Encoding, TakesExactlyItsAlphabetInEveryLane) {
  const std::string hex = std::string(kHexDigits) + "ABCDEF";
  const std::string base64 = std::string(kBase64Digits) + "-_";
  for (size_t lane = 0; lane < 119; ++lane) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string text(120, 'A');
      text[lane] = static_cast<char>(byte);
      EXPECT_EQ(decoded<decode_hex>(text).has_value(), hex.find(text[lane]) != hex.npos);
      const std::optional<std::string> bytes = decoded<decode_base64>(text);
      ASSERT_EQ(bytes.has_value(), base64.find(text[lane]) != base64.npos);
      if (byte == '-' || byte == '_') text[lane] = byte == '-' ? '+' : '/';
      EXPECT_TRUE(!bytes || spell(*bytes, kBase64Digits, 6) == text);
    }
  }
  EXPECT_EQ(decoded<decode_base64>("-_-_"), "\xfb\xff\xbf");
}

TEST_P(Encoding, DecodesLinesOfAnyLength) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  for (std::string bytes; bytes.size() < 200; bytes += static_cast<char>(random())) {
    const std::string digits = base64_of(bytes);
    for (const size_t width : {1, 63, 64, 76, 1000}) {
      std::string text;
      for (size_t at = 0; at < digits.size(); at += width)
        text += digits.substr(at, width) + "\r\n";
      EXPECT_EQ(decoded<decode_base64_lines>(text), bytes) << width;
    }
  }
}

TEST_P(Encoding, AWholeLineTakesTheSameAlphabetInEveryLane) {
  for (size_t lane = 0; lane < 64; ++lane) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string text(64, 'A');
      text[lane] = static_cast<char>(byte);
      if (std::string_view(" \t\n\v\f\r").find(text[lane]) != std::string_view::npos) continue;
      EXPECT_EQ(decoded<decode_base64_lines>(text), decoded<decode_base64>(text));
    }
  }
}

TEST_P(Encoding, FindsEachSpecialByteInEveryLane) {
  for (size_t lane = 0; lane < 170; ++lane) {
    for (int byte = 0; byte < 256; ++byte) {
      std::vector<char> text(170, 'A');
      text[lane] = static_cast<char>(byte);
      const char* begin = text.data();
      const char* end = begin + text.size();
      const bool special = byte < ' ' || byte > 127 || byte == '"' || byte == '\\';
      ASSERT_EQ(skip_plain(begin, end), special ? begin + lane : end) << lane << ' ' << byte;
      ASSERT_EQ(skip_plain<'\x7f'>(begin, end), special || byte == 127 ? begin + lane : end);
      ASSERT_EQ(count_line_feeds({begin, end}), byte == '\n' ? 1 : 0);
    }
  }
  EXPECT_EQ(count_line_feeds(std::string(100000, '\n')), 100000);
}

TEST_P(Encoding, RefusesBadLengthsPaddingAndSpareBits) {
  EXPECT_FALSE(decoded<decode_hex>("abc"));
  for (const char* text : {"Z", "Zg=", "Zg===", "====", "Zm9v====", "Zg==Zg==", "Zh==", "Zm9"}) {
    EXPECT_FALSE(decoded<decode_base64>(text)) << text;
  }
}

TEST_P(Encoding, RefusesWhiteSpaceBetweenWholeBlocks) {
  const std::string block(64, 'A');
  for (const size_t spaces : {2, 4, 64}) {
    EXPECT_FALSE(decoded<decode_base64>(std::string(block).append(spaces, ' ').append(block)));
    EXPECT_FALSE(decoded<decode_base64>(block + std::string(spaces, ' ')));
  }
}

}  // namespace
}  // namespace gpusign
