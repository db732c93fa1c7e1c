#include <algorithm>
#include <random>

#include "formats/records/archive_layout.h"
#include "gpu/text/encoding.h"
#include "tests/formats/records/record_io.h"

namespace gpusign::testing_io {
namespace {

using archive::Header;

constexpr size_t kOpeningBytes = sizeof(archive::Opening);

bool has_fault(const Lines& lines) { return std::any_of(lines.begin(), lines.end(), is_fault); }

void expect_fault(std::string_view bytes, std::string_view words = "") {
  for (const Lines& lines : {read_file(bytes), read_pipe(bytes)}) {
    EXPECT_TRUE(std::any_of(lines.begin(), lines.end(), [&](const std::string& line) {
      return mentions(line, words);
    })) << ::testing::PrintToString(lines);
  }
}

// The only chunk of an archive, to alter and then give honest checksums.
struct Forgery {
  explicit Forgery(std::string_view jsonl) {
    const std::string chunk = convert_to_parts(jsonl, kArchive, 1000)[1];
    header = load_unaligned<Header>(chunk.data());
    payload = chunk.substr(sizeof header);
  }

  void replace(std::string_view from, std::string_view to) {
    payload.replace(payload.find(from), from.size(), to);
  }

  std::string sealed() {
    header.checksum = archive::hash(payload);
    header.check = archive::check_of(header);
    return archive::opening() + std::string(archive::bytes_of(header)) + payload +
           archive::trailer(header.records, header.check);
  }

  Header header;
  std::string payload;
};

std::string archive_of(std::span<const Member> members) {
  BlockWriter writer(kArchive);
  Envelope envelope(kArchive);
  writer.begin(0);
  writer.add(members);
  const Block block = writer.finish();
  envelope.count(block);
  return envelope.opening() + std::string(block.bytes) + envelope.closing();
}

size_t count_chunks(std::string_view bytes, size_t target) {
  const File file(bytes);
  Reader reader(file.fd());
  size_t chunks = 0;
  for (Chunk chunk; reader.cut(chunk, target);) ++chunks;
  return chunks;
}

TEST(Archive, AChunkOfSmallRecordsIsDividedWithoutChangingWhatIsRead) {
  std::string jsonl;
  for (int id = 0; id < 5003; ++id) {
    jsonl += R"({"id":)" + std::to_string(id) + R"(,"msg":")" + std::string(id % 7, 'm') +
             R"(","key":"k)" + std::to_string(id % 5) + R"(","sig_hex":"0a"})" + '\n';
  }
  std::string bytes;
  for (const std::string& part : convert_to_parts(jsonl, kArchive, 3000)) bytes += part;
  EXPECT_EQ(count_chunks(bytes, kUsualTarget), 2);
  EXPECT_EQ(count_chunks(bytes, 1), 3000 / 64 + 2003 / 64);
  EXPECT_EQ(read_every_way(bytes), read_file(jsonl));

  bytes[kOpeningBytes + sizeof(Header) + 100] ^= 1;
  const Lines lines = read_every_way(bytes);
  EXPECT_TRUE(mentions(lines.front(), "3000 records are lost"));
  EXPECT_EQ(lines.size(), 1 + 2003);
}

// The example in gpusign-archive(5). Every later build must read it.
TEST(Archive, KeepsTheBytesOfVersionOne) {
  const std::string record = R"({"id":1,"msg":"hi","key":"k","sig_b64":"AQID"})";
  const std::string hex =
      "894753410d0a1a0a0100000000000000"
      "43484e4b01000000010000002c00000000000000000000003ee4265acecc94dfeb286586349810a7"
      "060000000200000003000000010000000101010309000000226b6579223a226b22226964223a316869010203"
      "444f4e450000000000000000000000000100000000000000eb286586349810a762a08e37bbaf33bb";
  std::vector<uint8_t> bytes(hex.size());
  bytes.resize(decode_hex(hex, bytes.data()).value_or(0));
  EXPECT_EQ(read_file(as_text(bytes)), Lines{"1:" + record});
  EXPECT_EQ(to_hex(as_bytes(convert(record, kArchive))), hex);
}

TEST(Archive, ConvertsBackToTheSameBytes) {
  std::string wide = "{";
  for (int i = 0; i < 300; ++i) wide += '"' + std::to_string(i) + "\":0,";
  const std::string text = manifest(7) + R"({}
{"sig_hex":"00ff","x":[1, 2],"msg":"a\n\"é\u001f","alg":"a"}
{"key":"k","msg_b64":"","id":null,"alg":7,"sig_b64":"AA==","pk_b64":"AA"}
{"msg":"\u00e9","sig_b64":"AA"}
{"msg":"\ud800","sig_hex":"00FF"}
{"\u006dsg":"a","sig_b64":"-_-_","\u006bey":"k"}
{"msg_hex":"zz","msg":"a","file":"b","sig_b64":"AAAA","sig_hex":"00"}
{"msg":5,"sig_b64":null,"sk_hex":"00"}
{"file":"a/b","pk_hex":")" +
                           std::string(9000, '0') + "\"}\n" + wide + "\"msg\":\"a\"}\n";
  for (const uint64_t per_block : {1, 3, 1000}) {
    const std::string bytes = convert(text, kArchive, per_block);
    EXPECT_EQ(convert(bytes, kJsonl), text);
    EXPECT_EQ(convert(bytes, kArchive, per_block), bytes);
    EXPECT_EQ(read_pipe(bytes), read_file(text));
  }
}

TEST(Archive, HoldsRawBytesAndEachKeyOnce) {
  const std::string bytes = convert(manifest(100), kArchive);
  EXPECT_EQ(load_unaligned<Header>(&bytes[kOpeningBytes]).key_entries, 3);
  const File file(bytes);
  Reader reader(file.fd());
  EXPECT_EQ(reader.format(), Format::kArchive);
  Chunk chunk;
  Record record;
  ASSERT_TRUE(reader.cut(chunk, 1) && chunk.next(record));
  ASSERT_EQ(record.members.size(), 5);
  EXPECT_TRUE(record.members[1].decoded && record.members[4].decoded);
  EXPECT_EQ(record.members[4].value, "sig");
}

TEST(Archive, SplitsABlockOfManyRecords) {
  std::string text;
  for (int i = 0; i < 40000; ++i) text += R"({"key":")" + std::to_string(i % 20000) + "\"}\n";
  EXPECT_TRUE(convert(convert(text, kArchive, 40000), kJsonl) == text);
}

TEST(Archive, HoldsTheLargestRecordAndRefusesALargerOne) {
  std::string value = '"' + std::string(kMaxRecordBytes - 9, 'a') + '"';
  const std::vector<Member> largest = {{Field::kId, false, {}, value}};
  EXPECT_EQ(convert(archive_of(largest), kJsonl).size(), kMaxRecordBytes + 1);
  value.insert(1, "a");
  const std::vector<Member> larger = {{Field::kId, false, {}, value}};
  EXPECT_THROW(archive_of(larger), std::length_error);
}

TEST(Archive, WritesAReadableMessageThatIsNotUtf8) {
  const std::vector<Member> members = {{Field::kFile, true, {}, "a\xff"}};
  EXPECT_EQ(read_file(archive_of(members)), Lines{"1:{\"file\":\"a\ufffd\"}"});
}

TEST(Archive, ReadsEmptyAndConcatenatedArchives) {
  const std::string empty = convert("", kArchive);
  const std::string three = convert(manifest(3), kArchive, 2);
  EXPECT_EQ(read_every_way(empty), Lines{});
  EXPECT_EQ(read_every_way(three + empty + three), read_file(manifest(3) + manifest(3)));
  expect_fault(three + "{}\n", "follows the archive's trailer");
}

TEST(Archive, ReportsACutAtAnyByte) {
  const std::string one = convert(manifest(4), kArchive, 2);
  const std::string two = one + one;
  for (size_t size = 1; size < two.size(); ++size) {
    if (size == one.size()) continue;
    SCOPED_TRACE(size);
    expect_fault(two.substr(0, size), size < archive::kMagic.size() ? "" : "truncated");
  }
}

TEST(Archive, ReportsAnyFlippedBit) {
  const std::string bytes = convert(manifest(4), kArchive, 2);
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    EXPECT_TRUE(has_fault(read_file(damaged))) << bit;
  }
}

TEST(Archive, ADamagedPayloadCostsOnlyItsChunk) {
  Lines parts = convert_to_parts(manifest(6), kArchive, 2);
  parts[2].back() = '?';
  const Lines lines = read_every_way(join(parts));
  ASSERT_EQ(lines.size(), 5);
  EXPECT_TRUE(lines[2].starts_with("3!"));
  EXPECT_EQ(lines[4], read_file(manifest(6))[5]);
}

TEST(Archive, ReportsChunksDroppedRepeatedReorderedOrForeign) {
  const Lines parts = convert_to_parts(manifest(6), kArchive, 2);
  const Lines foreign = convert_to_parts("{}{}{}{}{}{}", kArchive, 2);
  for (int i = 1; i <= 3; ++i) {
    std::array<Lines, 4> changed = {parts, parts, parts, parts};
    changed[0][i].clear();
    changed[1][i] += parts[i];
    std::swap(changed[2][i], changed[2][i % 3 + 1]);
    changed[3][i] = foreign[i];
    for (const Lines& damaged : changed) expect_fault(join(damaged));
  }
}

TEST(Archive, RefusesANewerVersion) {
  std::string bytes = convert(manifest(1), kArchive);
  bytes[archive::kMagic.size()] = 2;
  expect_fault(bytes, "version 2, which needs a newer gpusign");
}

TEST(Archive, RefusesForgeriesWithHonestChecksums) {
  Forgery huge(manifest(1));
  huge.header.payload_bytes = UINT32_MAX;
  expect_fault(huge.sealed(), "too large");
  Forgery twice(R"({"abc":"b","msg":"a"})");
  twice.replace("abc", "msg");
  expect_fault(twice.sealed(), "\"msg\" is repeated");
  Forgery binary(R"({"msg":"abc"})");
  binary.replace("abc", "ab\xff");
  expect_fault(binary.sealed(), "invalid");
  Forgery smuggled(R"({"key":"a"})");
  smuggled.replace("key", "msg");
  expect_fault(smuggled.sealed(), "invalid");
}

TEST(Archive, WhateverAForgeryYieldsIsValidJson) {
  const Forgery original(manifest(3));
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    Forgery forgery = original;
    forgery.payload[random() % forgery.payload.size()] = static_cast<char>(random() >> round % 32);
    for (const std::string& line : read_file(forgery.sealed())) {
      if (is_fault(line)) continue;
      const std::string json = line.substr(2);
      ASSERT_EQ(read_file(json), Lines{"1:" + json});
    }
  }
}

}  // namespace
}  // namespace gpusign::testing_io
