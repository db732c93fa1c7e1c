#include <random>

#include "formats/json/string.h"
#include "tests/formats/records/record_io.h"

namespace gpusign::testing_io {
namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const std::string kMark = "\xef\xbb\xbf";

// The same, with each fault's detail left out.
Lines outline(std::string_view text) {
  Lines lines = read_every_way(text);
  for (std::string& line : lines) {
    if (is_fault(line)) line.resize(line.find('!') + 1);
  }
  return lines;
}

std::optional<std::string> decoded(Field field, std::string_view value) {
  std::vector<uint8_t> out(value.size());
  const std::optional<size_t> size = decode_value({field, false, {}, value}, out.data());
  if (!size) return std::nullopt;
  return std::string(out.data(), out.data() + *size);
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(Jsonl, KeepsValuesAsWritten) {
  const std::string record = R"({"id":1.50E+3,"\u0078":[1, {"a" : null}],"msg":"\u00e9\/é"})";
  EXPECT_EQ(read_every_way(record), Lines{"1:" + record});
}

TEST(Jsonl, AcceptsOrdinaryLayouts) {
  const auto at = [](int first, int second) {
    return Lines{std::to_string(first) + R"(:{"a":1})", std::to_string(second) + ":{}"};
  };
  EXPECT_EQ(outline("{\"a\":1}\r\n\r\n{}"), at(1, 3));
  EXPECT_EQ(outline(kMark + "{\"a\":1}\n" + kMark + "{}\n"), at(1, 2));
  EXPECT_EQ(outline("{\"a\":1}" + kMark + "{}"), at(1, 1));
  EXPECT_EQ(outline("\n{\n  \"a\": 1\n}\n{\n}\n"), at(2, 5));
  EXPECT_EQ(outline("[{\"a\":1},{}]"), at(1, 1));
  EXPECT_EQ(outline("[\n{\"a\":1}\n,\n{}\n]\n"), at(2, 4));
  EXPECT_EQ(outline(kMark + "[\n  {\n    \"a\": 1\n  },\n  {}\n]\n"), at(2, 5));
  EXPECT_EQ(outline("[{\"a\":1}]\n[]\n[{}]\n"), at(1, 3));
  for (const char* empty : {"", "\n \n", "[]", "[\n]\n"}) EXPECT_EQ(outline(empty), Lines{});
}

TEST(Jsonl, ReadsUtf16) {
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(outline(utf16(u"\ufeff{\"a\":\"é€😀\"}\r\n{\"a\":\"\xd800\"}\n{}", big_endian)),
              (Lines{"1:{\"a\":\"é€😀\"}", "2!", "3:{}"}));
    EXPECT_EQ(outline(utf16(u"\ufeff{}\n", big_endian) + "x"), (Lines{"1:{}", "2!"}));
  }
}

TEST(Jsonl, PutsARecordOnOneLine) {
  EXPECT_EQ(convert("{\"a\": [\r\n \"x \\\" y\\\\\", 1\n ], \"b\": [1, 2]}", kJsonl),
            "{\"a\":[\"x \\\" y\\\\\",1],\"b\":[1, 2]}\n");
}

TEST(Jsonl, ALineCutAnywhereCostsNoOtherRecord) {
  const std::string whole = R"({"id":[-1.5e3,true,{"b":null}],"msg":"é\u00e9\n","x":{}})";
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_EQ(outline("{}\n" + whole.substr(0, size) + "\n{}\n"), (Lines{"1:{}", "2!", "3:{}"}));
    EXPECT_EQ(outline(whole.substr(0, size)), Lines{"1!"});
  }
}

TEST(Jsonl, ABrokenRecordKeepsOnlyItsWholeMembers) {
  const File file("{\"id\":12,\"msg\":\"a\n{\"id\":12\n");
  Reader reader(file.fd());
  Chunk chunk;
  Record record;
  ASSERT_TRUE(reader.cut(chunk, kUsualTarget) && chunk.next(record) && record.fault);
  ASSERT_EQ(record.members.size(), 1);
  EXPECT_EQ(record.members[0].value, "12");
  ASSERT_TRUE(chunk.next(record) && record.fault);
  EXPECT_TRUE(record.members.empty());
}

TEST(Jsonl, RefusesWhatIsNotStrictJson) {
  for (const std::string value : {"01",
                                  "1.",
                                  "-",
                                  "+1",
                                  ".5",
                                  "1e",
                                  "NaN",
                                  "True",
                                  "'a'",
                                  "[1,]",
                                  "{\"a\":1,}",
                                  "{a:1}",
                                  "[1 2]",
                                  "[1}",
                                  "\"\t\"",
                                  R"("\x")",
                                  R"("\u12g4")",
                                  R"("\u+123")",
                                  "\"\x80\"",
                                  "\"\xc0\xaf\"",
                                  "\"\xe2\x82\"",
                                  "\"\xed\xa0\x80\"",
                                  "\"\xf4\x90\x80\x80\"",
                                  "1 /**/"}) {
    EXPECT_EQ(outline("{\"a\":" + value + "}\n{}"), (Lines{"1!", "2:{}"})) << value;
  }
}

TEST(Jsonl, ResumesAfterWhatIsNotARecord) {
  EXPECT_EQ(outline("Title\n=====\n{}"), (Lines{"1!", "3:{}"}));
  EXPECT_EQ(outline("[INFO] start\n{}"), (Lines{"1!", "2:{}"}));
  EXPECT_EQ(outline("{} junk\n{},\n{}"), (Lines{"1!", "2!", "3:{}"}));
  EXPECT_EQ(outline("{}\n42\n\"a\"\n[{}]\n{}"), (Lines{"1:{}", "2!", "3!", "4!", "5:{}"}));
  EXPECT_EQ(outline("{\n  \"a\" [\n    {}\n  ]\n}\n{}"), (Lines{"1!", "6:{}"}));
  EXPECT_EQ(outline("  {\"a\":1\n  {}\n"), (Lines{"1!", "2:{}"}));
}

TEST(Jsonl, ReportsDamageToAnArray) {
  EXPECT_EQ(outline("[\n  {\n    \"a\" [\n      {}]\n  },\n  {}\n]"), (Lines{"2!", "6:{}"}));
  EXPECT_EQ(outline("[\n  {},\n  {oops}\n]\n"), (Lines{"2:{}", "3!"}));
  EXPECT_EQ(outline("[\n  {}\n  {}\n]"), (Lines{"2!", "3:{}"}));
  EXPECT_EQ(outline("[{},7,{}]"), (Lines{"1:{}", "1!", "1:{}"}));
  EXPECT_EQ(outline("[{},]"), (Lines{"1:{}", "1!"}));
  const std::string whole = "[\n  {\"a\":[1]},\n  {}\n]";
  for (size_t size = 1; size < whole.size(); ++size) {
    const Lines lines = read_every_way(whole.substr(0, size));
    EXPECT_TRUE(!lines.empty() && is_fault(lines.back())) << size;
  }
}

TEST(Jsonl, FindsRepeatedFieldsHoweverSpelled) {
  EXPECT_EQ(read_file(R"({"msg":"a","\u006dsg":"b"})"), Lines{"1!the field \"msg\" is repeated"});
  EXPECT_EQ(outline(R"({"é":1,"b":2,"\u00e9":3})"), Lines{"1!"});
  EXPECT_FALSE(
      is_fault(read_file(R"({"\ud800":1,"\ud801":2,"a":{"a":1},"msg\u0000":1,"msg":1})")[0]));
  std::string wide = "{";
  for (size_t i = 1; i < kMaxRecordFields; ++i) wide += '"' + std::to_string(i) + "\":0,";
  EXPECT_FALSE(is_fault(read_file(wide + "\"a\":0}")[0]));
  EXPECT_TRUE(is_fault(read_file(wide + "\"7\":0}")[0]));
}

TEST(Jsonl, LimitsDepth) {
  const auto nested = [](size_t depth) {
    return "{\"a\":" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}\n{}";
  };
  EXPECT_FALSE(is_fault(read_file(nested(64))[0]));
  for (const size_t depth : {65, 1000000}) {
    EXPECT_EQ(
        read_file(nested(depth)),
        (Lines{"1!too large: the record is nested deeper than the limit of 64 levels", "2:{}"}));
  }
}

TEST(Jsonl, CutsNeverChangeTheResult) {
  const Lines tokens = {"{",  "}", "[",  "]", ",",   "\n",      "\n",        "\n  ", " ",   "{}",
                        "{}", "1", "\"", "x", "\n{", "{\"a\":", "{\"a\":1}", "[{},", kMark, "\r\n"};
  std::mt19937 random(2);
  for (int round = 0; round < 500 && !HasFailure(); ++round) {
    std::string text;
    for (size_t count = random() % 24; count > 0; --count) text += tokens[random() % tokens.size()];
    read_every_way(text);
  }
}

TEST(Jsonl, DecodesValuesByField) {
  EXPECT_EQ(decoded(Field::kMsg, R"("a\n\u0000\/\ud83d\ude00é")"), std::string("a\n\0/😀é", 10));
  EXPECT_EQ(decoded(Field::kMsg, R"("")"), "");
  EXPECT_EQ(decoded(Field::kMsgHex, R"("4A\u0036b")"), "Jk");
  EXPECT_EQ(decoded(Field::kSigB64, R"("Pz8\/Pz8\/Pz8\/Pz8\/Pz8\/Pw\u003d=")"),
            std::string(16, '?'));
  for (const char* value : {R"("\ud83d")", R"("\ude00")", R"("\ud83d\u0041")", "12", "null"}) {
    EXPECT_FALSE(decoded(Field::kMsg, value)) << value;
  }
  EXPECT_FALSE(decoded(Field::kSigHex, R"("zz")"));
}

TEST(Jsonl, QuotesAnyBytes) {
  std::string out;
  append_json_string(out, "a\"\\/\b\f\n\r\t\x1f\x7fé\xff");
  EXPECT_EQ(out, "\"a\\\"\\\\/\\b\\f\\n\\r\\t\\u001f\x7fé\ufffd\"");
}

}  // namespace
}  // namespace gpusign::testing_io
