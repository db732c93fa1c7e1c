// The lines of a file set, a list of file names, and the state of an XMSS key.
#include <algorithm>

#include "cli/keys/companion_file.h"
#include "cli/system/errors.h"
#include "cli/terminal/diagnostics.h"
#include "formats/file_set/file_set.h"
#include "formats/io/name_list.h"
#include "formats/io/source.h"
#include "formats/records/reader.h"
#include "formats/text/file_path.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

std::vector<FileSetLine> sound_lines(std::string_view text) {
  const MemoryFile file(text);
  Reader reader(file.fd());
  std::vector<FileSetLine> lines;
  Record record;
  for (Chunk chunk; reader.cut(chunk, size_t{1} << 16);) {
    while (chunk.next(record)) {
      if (record.fault) continue;
      try {
        parse_file_set_line(record.members, lines.emplace_back());
      } catch (const BadObject&) {
        lines.pop_back();
      }
    }
  }
  return lines;
}

std::string statement_of(const FileSetLine& line) {
  if (line.seal) return seal_statement(*line.seal);
  std::string statement;
  append_entry_statement(statement, line.path, line.content);
  return statement;
}

void check_line(const FileSetLine& line) {
  const LineSignature signature = {"00", as_bytes(line.signature)};
  std::string text;
  if (line.seal) {
    append_seal_line(text, *line.seal, "falcon-512", signature);
  } else {
    require(canonical_path(line.path) == line.path, "a path stays beneath the root");
    append_entry_line(text, line.path, line.content, signature);
  }
  const std::vector<FileSetLine> again = sound_lines(text);
  require(again.size() == 1 && statement_of(again.front()) == statement_of(line) &&
              again.front().signature == line.signature,
          "a line that is written again states the same");
}

void check_names(std::string_view input, bool zero_terminated) {
  try {
    read_name_list(MemoryFile(input).fd(), zero_terminated, [&](std::string_view name) {
      require(!name.empty() && name.find('\0') == std::string_view::npos, "a name is a C string");
      const std::string path = canonical_path(name).value_or("");
      require(path.empty() || is_canonical_path(path), "a path stays beneath the root");
    });
  } catch (const InputDamage&) {
    return;
  }
}

void check_state(Bytes content, const Key& key) {
  try {
    const uint32_t next = read_next_index(MemoryFile(as_text(content)).fd(), "state", key);
    require(next <= key.algorithm->leaves(), "an index is within the tree");
    require(std::ranges::equal(encode_state(key, next), content), "a state has one encoding");
  } catch (const UsageError&) {
    return;
  }
}

// Once more with the checksum mended, which would otherwise keep every mutation from the body.
void check_states(Bytes input) {
  static const Key key = make_key(*find_algorithm("xmss-sha2_10_256"), {{1, 2, 3}, {}});
  check_state(input, key);
  std::vector<uint8_t> sealed(input.begin(), input.end());
  for (const uint8_t byte : sha256(input)) sealed.push_back(byte);
  check_state(sealed, key);
}

}  // namespace

void lists(std::string_view input) {
  if (input.starts_with("\x28\xb5")) return;  // zstd has its own target.
  for (const FileSetLine& line : sound_lines(input)) check_line(line);
  check_names(input, false);
  check_names(input, true);
  check_states(as_bytes(input));
}

}  // namespace gpusign::fuzz
