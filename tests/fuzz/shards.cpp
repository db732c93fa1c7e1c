// The parts of a manifest or a bundle that shards read, and a shard's note.
#include <algorithm>

#include "formats/json/member_text.h"
#include "formats/json/scanner.h"
#include "formats/records/reader.h"
#include "formats/shard/note.h"
#include "formats/x509/bundle.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

constexpr size_t kTargetBytes = 64;
// A few bytes of zstd can stand for more records than there is time to read.
constexpr size_t kMaxDecodedBytes = size_t{1} << 16;

// Each record or certificate, with its line in the whole input.
using Found = std::vector<std::pair<uint64_t, std::string>>;
using ReadPart = void (*)(std::string_view, FilePart, Found&);

uint64_t lines_before(std::string_view input, uint64_t origin) {
  return std::ranges::count(input.substr(0, origin), '\n');
}

void read_records(std::string_view input, FilePart part, Found& found) {
  const MemoryFile file(input);
  Reader reader(file.fd(), part);
  uint64_t base = lines_before(input, reader.origin());
  Record record;
  for (Chunk chunk; reader.cut(chunk, kTargetBytes); base += chunk.positions()) {
    while (chunk.next(record)) {
      Buffer text;
      append_members(text, record.members);
      text.append(record.fault.value_or(Fault()).detail);
      found.emplace_back(base + record.position, text.view());
    }
  }
}

void read_bundle(std::string_view input, FilePart part, Found& found) {
  const MemoryFile file(input);
  x509::BundlePartCutter cutter(file.fd(), kMaxDecodedBytes, part);
  uint64_t base = lines_before(input, cutter.origin());
  for (x509::BundlePiece piece; cutter.cut(piece, kTargetBytes);) {
    x509::BundleScanner scanner(piece);
    x509::Found entry;
    for (Buffer text; scanner.next(entry, text); text.clear()) {
      if (entry.kind != x509::Found::kObject) text.append(entry.fault.detail);
      found.emplace_back(entry.line ? base + *entry.line : 0, text.view());
    }
    base += scanner.line_feeds();
  }
}

// What comes before a corrupt zstd block depends on the size of the reads.
bool decodes_whole(std::string_view input) {
  const MemoryFile file(input);
  DecodedSource source(file.fd());
  Buffer decoded;
  try {
    return !source.open().read_exactly(decoded, kMaxDecodedBytes);
  } catch (const InputDamage&) {
    return !source.compressed();
  }
}

void check_parts(std::string_view input, ReadPart read) {
  Found whole;
  read(input, {}, whole);
  for (const uint64_t count : {2, 3, 11}) {
    Found joined;
    for (uint64_t index = 0; index < count; ++index) {
      const FilePart part = {portion(input.size(), index, count),
                             portion(input.size(), index + 1, count), input.size()};
      if (part.begin != part.end) read(input, part, joined);
    }
    require(joined == whole, "the parts hold what the whole does, once and in order");
  }
}

void check_note(std::string_view input) {
  JsonScanner scanner(input, nullptr);
  if (!scanner.scan_value()) return;
  std::string head;
  try {
    head = parse_shard_note(input.substr(0, scanner.position() - input.data()), 0).head;
  } catch (const BadObject&) {
    return;
  }
  const std::string again = close_note(head, "", 7);
  require(parse_shard_note(again, 7).matches && !parse_shard_note(again, 8).matches,
          "a note is bound to its lines");
  require(parse_shard_note(again, 7).head == head, "a note that is written again says the same");
}

}  // namespace

void shards(std::string_view input) {
  check_note(input);
  if (input.empty() || !decodes_whole(input)) return;
  check_parts(input, read_records);
  check_parts(input, read_bundle);
}

}  // namespace gpusign::fuzz
