// Manifests: JSONL, the archive, and zstd around either.
#include "formats/io/zstd_stream.h"
#include "formats/records/archive_layout.h"
#include "formats/records/jsonl_splitter.h"
#include "formats/records/reader.h"
#include "formats/records/writer.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

constexpr size_t kOnePiece = size_t{1} << 16;
// A few bytes of zstd can stand for more records than there is time to read.
constexpr size_t kMaxRecords = 4096;
constexpr size_t kMaxDecodedBytes = size_t{1} << 20;

struct Reading {
  friend bool operator==(const Reading&, const Reading&) = default;

  std::string output;  // The sound records, written again.
  std::vector<uint64_t> positions;
  std::vector<std::string> faults;
};

void decode_values(const Record& record) {
  for (const Member& member : record.members) {
    std::vector<uint8_t> bytes(member.value.size() + 1);
    require(decode_value(member, bytes.data()).value_or(0) <= member.value.size(),
            "a value does not grow when it is decoded");
  }
}

Reading read(std::string_view input, size_t target_bytes, Format format = Format::kJsonl,
             size_t window_bytes = SIZE_MAX) {
  const MemoryFile file(input);
  Reader reader(file.fd());
  BlockWriter writer({format});
  writer.begin(0);
  Reading reading;
  Record record;
  uint64_t base = 0;
  Chunk chunk(window_bytes);
  while (reading.positions.size() < kMaxRecords && reader.cut(chunk, target_bytes)) {
    while (reading.positions.size() < kMaxRecords && chunk.next(record)) {
      reading.positions.push_back(base + record.position);
      decode_values(record);
      if (record.fault) {
        reading.faults.push_back(record.fault->detail);
      } else {
        writer.add(record.members);
      }
    }
    base += chunk.positions();
  }
  Envelope envelope({format});
  const Block block = writer.finish();
  envelope.count(block);
  reading.output = envelope.opening().append(block.bytes).append(envelope.closing());
  return reading;
}

void check_conversions(const std::string& jsonl) {
  const Reading packed = read(jsonl, kOnePiece, Format::kArchive);
  const Reading unpacked = read(packed.output, kOnePiece);
  require(packed.faults.empty() && unpacked.faults.empty(), "what is written can be read");
  require(unpacked.output == jsonl, "an archive gives back the bytes that went into it");
}

// Every line comes back as a message, with its number, wherever the cuts are.
void check_lines(std::string_view input) {
  const std::string text = "first\n" + std::string(input);  // Which no compressor's magic begins.
  const MemoryFile file(text);
  Reader reader(file.fd(), {}, {}, 1, InputKind::kLines);
  std::string messages;
  uint64_t base = 0;
  uint64_t lines = 0;
  for (Chunk chunk(1 + text.size() % 23); reader.cut(chunk, 1 + text.size() % 61);) {
    for (Record record; chunk.next(record); ++lines) {
      require(record.members.size() == 1 && base + record.position == lines, "a line is a record");
      messages.append(record.members.front().value) += '\n';
    }
    base += chunk.positions();
  }
  require(messages == (text.ends_with('\n') ? text : text + '\n'), "lines keep their bytes");
}

std::string in_two_frames(std::string_view bytes) {
  static Compressor compressor;
  std::string frames(compressor.frame(bytes.substr(0, bytes.size() / 2)));
  return frames.append(compressor.frame(bytes.substr(bytes.size() / 2)));
}

struct Decoding {
  std::string bytes;
  std::optional<std::string> fault;
};

Decoding decode_some(Source& source) {
  Buffer bytes;
  try {
    source.read_exactly(bytes, kMaxDecodedBytes);
    return {std::string(bytes.view()), std::nullopt};
  } catch (const InputDamage& damage) {
    return {std::string(bytes.view()), damage.fault.detail};
  }
}

}  // namespace

std::string reseal(std::string bytes) {
  using gpusign::archive::Header;
  uint64_t records = 0;
  uint64_t sum = 0;
  for (size_t at = sizeof(gpusign::archive::Opening); at + sizeof(Header) <= bytes.size();) {
    auto header = load_unaligned<Header>(bytes.data() + at);
    const bool is_chunk = header.tag == gpusign::archive::kChunkTag;
    const auto payload = std::string_view(bytes).substr(at + sizeof header, header.payload_bytes);
    header.records_before = records;
    header.checksum = is_chunk ? gpusign::archive::hash(payload) : sum;
    header.check = gpusign::archive::check_of(header);
    bytes.replace(at, sizeof header, gpusign::archive::bytes_of(header));
    if (!is_chunk) break;
    records += header.records;
    sum += header.check;
    at += sizeof header + payload.size();
  }
  return bytes;
}

void zstd_frames(std::string_view input) {
  const MemoryFile file(input);
  DescriptorSource first(file.fd());
  DescriptorSource second(file.fd());
  if (!first.seekable()) return;
  const Decoding serial = decode_some(*zstd_source(first));
  const Decoding parallel = decode_some(*parallel_zstd_source(second, 2));
  // How much comes out just before damage depends on the size of each read.
  require(serial.bytes.starts_with(parallel.bytes) || parallel.bytes.starts_with(serial.bytes),
          "both decoders give the same bytes");
  if (std::max(serial.bytes.size(), parallel.bytes.size()) == kMaxDecodedBytes) return;
  require(serial.fault.has_value() == parallel.fault.has_value(), "both find damage, or neither");
  require(serial.fault || serial.bytes == parallel.bytes, "both decoders end at the same place");
}

void records(std::string_view input) {
  // A reader's buffers have room to spare, which would hide a read past the end from ASan.
  JsonlSplitter splitter(input, JsonlLayout::kStart, true);
  for (Record record; splitter.next(record) == JsonlSplitter::Step::kRecord;) decode_values(record);

  check_lines(input);
  if (input.starts_with("\x28\xb5") || input.find("\x2a\x4d\x18") == 1) return;  // zstd
  const Reading whole = read(input, kOnePiece);
  require(read(input, 1 + input.size() % 61) == whole, "the places of the cuts change nothing");
  require(read(input, input.size() / 2, Format::kJsonl, 1 + input.size() % 23) == whole,
          "reading in windows changes nothing");
  check_conversions(whole.output);
}

void archive(std::string_view input) {
  if (!input.starts_with(gpusign::archive::kMagic)) {
    check_conversions(read(input, kOnePiece).output);
    return;
  }
  const std::string sealed = reseal(std::string(input));
  const Reading whole = read(sealed, kOnePiece);
  check_conversions(whole.output);
  require(read(in_two_frames(sealed), kOnePiece) == whole, "compression changes nothing");
  if (!whole.faults.empty()) return;
  require(sealed == input || !read(input, kOnePiece).faults.empty(), "a wrong checksum is noticed");
  require(!read(sealed.substr(0, sealed.size() - 1), kOnePiece).faults.empty(), "a cut is noticed");
}

}  // namespace gpusign::fuzz
