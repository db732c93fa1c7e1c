#include <zstd.h>

#include <algorithm>
#include <random>

#include "formats/io/zstd_stream.h"
#include "gpu/text/encoding.h"
#include "tests/formats/records/record_io.h"

namespace gpusign::testing_io {
namespace {

using namespace std::string_literals;

constexpr OutputFormat kJsonlZstd = {Format::kJsonl, true};
constexpr OutputFormat kArchiveZstd = {Format::kArchive, true};

std::string frame(std::string_view bytes) { return std::string(Compressor().frame(bytes)); }

std::string decompressed(std::string_view bytes) {
  std::string out(size_t{1} << 20, '\0');
  const size_t size = ZSTD_decompress(out.data(), out.size(), bytes.data(), bytes.size());
  return ZSTD_isError(size) ? ZSTD_getErrorName(size) : out.substr(0, size);
}

TEST(Zstd, WrapsEitherFormatInStandardFrames) {
  for (const Format format : {Format::kJsonl, Format::kArchive}) {
    for (const int records : {0, 25}) {
      const std::string bytes = convert(manifest(records), {format, true}, 10);
      EXPECT_TRUE(bytes.starts_with("\x28\xb5\x2f\xfd"));
      EXPECT_EQ(decompressed(bytes), convert(manifest(records), {format, false}, 10));
      EXPECT_EQ(read_every_way(bytes), read_file(manifest(records)));
      const File file(bytes);
      const Reader reader(file.fd());
      EXPECT_TRUE(reader.compressed());
      EXPECT_EQ(reader.format(), format);
    }
  }
}

TEST(Zstd, FramesMayBeSkippableEmptyOrEndInsideARecord) {
  const std::string skippable = "\x5a\x2a\x4d\x18\x02\0\0\0xx"s;
  EXPECT_EQ(read_every_way(skippable + frame("{\"a\"") + frame("") + skippable + frame(":1}\n{}")),
            (Lines{"1:{\"a\":1}", "2:{}"}));
}

TEST(Zstd, ACutKeepsEarlierRecordsAndIsReported) {
  const std::string first = convert(manifest(3), kJsonlZstd);
  const std::string both = first + first;
  const Lines expected = read_file(manifest(3) + manifest(3));
  for (size_t size = 1; size < both.size(); ++size) {
    if (size == first.size()) continue;
    const Lines lines = read_file(both.substr(0, size));
    ASSERT_GT(lines.size(), size > first.size() ? 3 : 0) << size;
    EXPECT_TRUE(is_fault(lines.back())) << size;
    EXPECT_TRUE(std::equal(lines.begin(), lines.end() - 1, expected.begin())) << size;
  }
}

TEST(Zstd, AFlippedBitNeverChangesARecordUnnoticed) {
  for (const OutputFormat format : {kJsonlZstd, kArchiveZstd}) {
    const std::string bytes = convert(manifest(4), format);
    const Lines expected = read_file(manifest(4));
    for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
      std::string damaged = bytes;
      damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
      const Lines lines = read_file(damaged);
      EXPECT_TRUE(lines == expected || std::any_of(lines.begin(), lines.end(), is_fault)) << bit;
    }
  }
}

TEST(Zstd, LimitsTheWindow) {
  // A frame of one raw block, whose header asks for a window of 2^log bytes.
  const auto with_window = [](int log) {
    return "\x28\xb5\x2f\xfd\0"s + static_cast<char>((log - 10) << 3) + "\x11\0\0{}"s;
  };
  EXPECT_EQ(read_file(with_window(27)), Lines{"1:{}"});
  EXPECT_EQ(read_file(with_window(28)),
            Lines{"1!too large: the zstd window is larger than the limit of 128 MiB"});
}

TEST(Zstd, StopsABombAtTheRecordLimit) {
  const std::string mebibyte = frame(std::string(size_t{1} << 20, 'a'));
  const Lines lines = read_file(frame(R"({"a":")") + join(Lines(100000, mebibyte)));
  ASSERT_EQ(lines.size(), 1);
  EXPECT_TRUE(mentions(lines[0], "64 MiB"));
}

// Records that hardly compress, so that a few of them make a run for one thread.
std::string noisy_manifest(int records) {
  std::mt19937 random(1);
  std::string text;
  for (int i = 0; i < records; ++i) {
    std::string bytes(random() % 4000, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    text.append(R"({"msg_hex":")").append(to_hex(as_bytes(bytes))).append("\"}\n");
  }
  return text;
}

// Frames of any size up to 600 kB, which end inside records.
Lines cut_into_frames(std::string_view text) {
  std::mt19937 random(2);
  Lines frames;
  for (size_t size = 0; !text.empty(); text.remove_prefix(size)) {
    size = std::min<size_t>(random() % 600000 >> random() % 2 * 10, text.size());
    frames.push_back(frame(text.substr(0, size)));
  }
  return frames;
}

Lines read_on_threads(std::string_view bytes, unsigned threads) {
  const File file(bytes);
  Reader reader(file.fd(), {}, {}, threads);
  Lines lines;
  uint64_t base = 0;
  for (Chunk chunk; reader.cut(chunk, kUsualTarget);) base += describe(chunk, base, lines);
  return lines;
}

TEST(Zstd, FramesDecodedSideBySideKeepTheirOrder) {
  const std::string text = noisy_manifest(2000);
  const std::string frames = join(cut_into_frames(text));
  for (const unsigned threads : {1, 2, 16}) {
    EXPECT_TRUE(read_on_threads(frames, threads) == read_file(text)) << threads;
  }
}

TEST(Zstd, AFrameTooLargeToDecodeAheadIsStreamed) {
  const std::string text = noisy_manifest(300);
  const std::string large = "{}" + std::string(size_t{34} << 20, ' ') + "\n";
  const std::string frames = join(cut_into_frames(text));
  EXPECT_TRUE(read_on_threads(frames + frame(large) + frames, 4) ==
              read_file(text + "{}\n" + text));
}

TEST(Zstd, DamageEndsTheInputAtTheSameRecordOnAnyNumberOfThreads) {
  const std::string text = noisy_manifest(1000);
  const Lines expected = read_file(text);
  const Lines frames = cut_into_frames(text);
  for (size_t damaged = 0; damaged < frames.size(); damaged += 3) {
    Lines copy = frames;
    copy[damaged].back() ^= 1;  // In its checksum.
    const Lines lines = read_on_threads(join(copy), 8);
    ASSERT_FALSE(lines.empty());
    EXPECT_TRUE(mentions(lines.back(), "checksum")) << damaged;
    EXPECT_TRUE(std::equal(lines.begin(), lines.end() - 1, expected.begin())) << damaged;
    EXPECT_TRUE(lines == read_on_threads(join(copy), 1)) << damaged;
  }
}

// The pipe stays open, so a reader that waited for more would hang.
TEST(Zstd, PassesOnASlowProducersRecords) {
  const Pipe pipe;
  pipe.send(frame("{}\n"));
  Reader reader(pipe.fd());
  Chunk chunk;
  Lines lines;
  ASSERT_TRUE(reader.cut(chunk, kUsualTarget));
  describe(chunk, 0, lines);
  EXPECT_EQ(lines, Lines{"1:{}"});
}

}  // namespace
}  // namespace gpusign::testing_io
