#include <fcntl.h>

#include "formats/records/jsonl_splitter.h"
#include "tests/formats/records/record_io.h"

namespace gpusign::testing_io {
namespace {

constexpr const char* kOversized =
    "2!too large: the record is larger than the limit of 64 MiB, so the rest of the input is "
    "skipped";

std::string record_of_size(size_t size) { return R"({"a":")" + std::string(size - 8, 'x') + "\"}"; }

Lines next_chunk(Reader& reader) {
  Chunk chunk;
  Lines lines;
  while (lines.empty() && reader.cut(chunk, kUsualTarget)) describe(chunk, 0, lines);
  return lines;
}

TEST(Reader, ChunksMayBeParsedInAnyOrder) {
  const std::string text = manifest(1000);
  const File file(text);
  Reader reader(file.fd());
  EXPECT_EQ(reader.bytes_left(), text.size());
  std::vector<Chunk> chunks(20);
  size_t count = 0;
  while (reader.cut(chunks.at(count), text.size() / 10)) ++count;
  EXPECT_EQ(count, 10);
  EXPECT_EQ(reader.bytes_left(), 0);

  Lines lines;
  size_t bytes = 0;
  while (count-- > 0) {
    describe(chunks[count], 0, lines);
    bytes += chunks[count].size();
  }
  EXPECT_EQ(lines.size(), 1000);
  EXPECT_EQ(bytes, text.size());
}

TEST(Reader, StartsAtTheDescriptorsOffset) {
  for (const OutputFormat format : {kJsonl, kArchive}) {
    const File file("skip" + convert(manifest(9), format));
    lseek(file.fd(), 4, SEEK_SET);
    EXPECT_EQ(read_descriptor(file.fd(), 100), read_file(manifest(9)));
  }
}

TEST(Reader, ReportsAFileThatShrinks) {
  const File file(manifest(100));
  Reader reader(file.fd());
  Chunk chunk;
  ASSERT_TRUE(reader.cut(chunk, 1000));
  ASSERT_EQ(ftruncate(file.fd(), 500), 0);
  const Lines expected = {"1!unreadable: the file shrank while it was read"};
  Lines lines;
  describe(chunk, 0, lines);
  EXPECT_EQ(lines, expected);
  EXPECT_EQ(next_chunk(reader), expected);
}

TEST(Reader, ReportsAFailedRead) {
  const int directory = open(".", O_RDONLY);
  EXPECT_EQ(read_descriptor(directory),
            Lines{"1!unreadable: cannot read the input: Is a directory"});
  close(directory);
}

TEST(Reader, NamesGzip) {
  const Lines lines = read_every_way("\x1f\x8b\x08\n{}\n");
  ASSERT_EQ(lines.size(), 1);
  EXPECT_TRUE(mentions(lines[0], "gzip"));
}

TEST(Reader, TakesARecordOfExactlyTheLimit) {
  const std::string record = record_of_size(kMaxRecordBytes);
  const Lines expected = {"1:{}", "2:" + record, "3:{}"};
  EXPECT_TRUE(read_file("{}\n" + record + "\r\n{}") == expected);
}

TEST(Reader, AnOversizedRecordEndsTheInput) {
  const Lines expected = {"1:{}", kOversized};
  const std::string text = "{}\n" + record_of_size(kMaxRecordBytes + 1) + "\n{}\n";
  EXPECT_TRUE(read_file(text) == expected);
  EXPECT_TRUE(read_pipe(text) == expected);
  for (const char filler : {'\0', ' '}) {
    EXPECT_EQ(read_pipe("{}\n" + std::string(kMaxRecordBytes + kUsualTarget, filler)), expected);
  }
}

// The pipe stays open, so a reader that waited for more would hang.
TEST(Reader, PassesOnASlowProducersRecords) {
  Pipe pipe;
  pipe.send("{}\n{\"a\":");
  Reader reader(pipe.fd());
  EXPECT_FALSE(reader.bytes_left());
  EXPECT_EQ(next_chunk(reader), Lines{"1:{}"});
  pipe.send("1}\n");
  EXPECT_EQ(next_chunk(reader), Lines{"2:{\"a\":1}"});
  pipe.close_writing();
  EXPECT_EQ(next_chunk(reader), Lines{});
}

TEST(Reader, PassesOnABrokenLineWhileItsSenderWaits) {
  for (const std::string line :
       {"x\n", "[INFO] a\n", "{\"a\":tru\n", "{\"a\n", "{} x\n", "x\ny\n"}) {
    Pipe pipe;
    pipe.send(line);
    Reader reader(pipe.fd());
    EXPECT_EQ(next_chunk(reader), read_file(line)) << line;
  }
}

TEST(Reader, WaitsForTheRestOfWhatMayBeARecord) {
  for (const char* text :
       {"{\n", "{\"a\":1\n", "{\"a\":tru", "\n", "[\n", "[{\"a\":x\n", "{\nx\n"}) {
    EXPECT_FALSE(JsonlSplitter::is_broken_line(text, JsonlLayout::kStart)) << text;
  }
}

// The cutter stops scanning a long record, and must still find its end without more input.
TEST(Reader, PassesOnALongRecordThatNoLineFeedFollows) {
  const std::string record = record_of_size(8 * kUsualTarget);
  EXPECT_TRUE(read_file('[' + record + ",{}]") == (Lines{"1:" + record, "1:{}"}));
  Pipe pipe;
  const std::jthread producer([&] { pipe.send(record + "{"); });
  Reader reader(pipe.fd());
  EXPECT_TRUE(next_chunk(reader) == Lines{"1:" + record});
}

TEST(Reader, CancelEndsAWaitingCut) {
  const Pipe pipe;
  pipe.send("{\"a\":");
  Reader reader(pipe.fd());
  const std::jthread canceller([&] { reader.cancel(); });
  Chunk chunk;
  EXPECT_FALSE(reader.cut(chunk, kUsualTarget));
}

}  // namespace
}  // namespace gpusign::testing_io
