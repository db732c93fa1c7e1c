// Reading a file in windows gives what reading it whole does.
#include <random>

#include "tests/formats/records/record_io.h"

namespace gpusign::testing_io {
namespace {

Lines read_in_windows(std::string_view bytes, size_t target, size_t window_bytes) {
  const File file(bytes);
  Reader reader(file.fd());
  Chunk chunk(window_bytes);
  Lines lines;
  for (uint64_t base = 0; reader.cut(chunk, target);) base += describe(chunk, base, lines);
  return lines;
}

// Clean and damaged records, short and long, as several writers spell them.
std::string mixed_manifest(std::mt19937& random) {
  const Lines samples = {
      R"({"id":1,"msg":"a","sig_b64":"c2ln"})",
      R"({"sig_b64": "c2ln", "note": "\u00e9", "id": [1, {"a": null}]})" + std::string("\r"),
      "{\n  \"id\": 2,\n  \"msg\": {\n  }\n}",
      R"({"msg_hex":")" + std::string(3000, 'a') + R"("})",
      R"({"id":1}{"id":2})",
      "",
      "\xef\xbb\xbf{}",
  };
  std::string text = "{}\n";
  for (int i = 0; i < 200; ++i) {
    std::string line = samples[random() % samples.size()];
    if (!line.empty() && random() % 5 == 0) line.resize(random() % line.size());
    if (!line.empty() && random() % 5 == 0)
      line[random() % line.size()] = "\n{}\"\\,"[random() % 6];
    text.append(line).append("\n");
  }
  return text;
}

TEST(Windows, ChangeNoRecordFaultOrLine) {
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    const std::string text = mixed_manifest(random);
    const Lines whole = read_file(text);
    for (const size_t window_bytes : {1, 50, 700, 5000}) {
      EXPECT_EQ(read_in_windows(text, text.size() / 3, window_bytes), whole) << round;
    }
  }
}

TEST(Windows, AFileThatShrinksBetweenThemIsAFault) {
  const std::string text = manifest(1000);
  const File file(text);
  Reader reader(file.fd());
  Chunk chunk(1000);
  ASSERT_TRUE(reader.cut(chunk, text.size() / 2));
  Record record;
  ASSERT_TRUE(chunk.next(record));
  ASSERT_EQ(ftruncate(file.fd(), 5000), 0);
  Lines lines;
  describe(chunk, 0, lines);
  ASSERT_GT(lines.size(), 40);
  EXPECT_EQ(lines.back(),
            std::to_string(lines.size() + 1) + "!unreadable: the file shrank while it was read");
}

}  // namespace
}  // namespace gpusign::testing_io
