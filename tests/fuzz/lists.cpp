// The lines of a file set, lists of names, sums and globs, and the state of an XMSS key.
#include <algorithm>
#include <utility>

#include "cli/keys/companion_file.h"
#include "cli/system/errors.h"
#include "cli/terminal/diagnostics.h"
#include "formats/file_set/exclusions.h"
#include "formats/file_set/sums.h"
#include "formats/io/name_list.h"
#include "formats/io/source.h"
#include "formats/records/reader.h"
#include "formats/text/file_path.h"
#include "formats/text/unicode.h"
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
  append_entry_statement(statement, line.entry);
  return statement;
}

void check_line(FileSetLine line) {
  require(line.seal || canonical_path(line.entry.path) == line.entry.path,
          "a path stays beneath the root");
  if (line.key.empty() || !is_utf8(line.key)) line.key = "00";
  std::string text;
  line.append_to(text);
  const std::vector<FileSetLine> again = sound_lines(text);
  require(again.size() == 1 && statement_of(again.front()) == statement_of(line) &&
              again.front().signature == line.signature,
          "a line that is written again states the same");
}

void check_sum(std::string_view line) {
  const std::optional<Sum> sum = parse_sum(line);
  if (!sum) return;
  const std::optional<Sum> again = parse_sum(to_hex(sum->digest.view()) + " *" + sum->name);
  require(again && again->name == sum->name && again->digest == sum->digest,
          "a sum that is written again is the same");
}

// Each line is a glob for the path on the next.
void check_glob(const std::string& glob, const std::string& path) {
  if (!fault_of_glob(glob).empty() || !is_canonical_path(path)) return;
  const Exclusions exclusions({&glob, 1});
  require(!exclusions.match("", true), "the root is never excluded");
  require(!exclusions.match(path, false) || exclusions.match(path, true),
          "a directory matches too");
  require(!exclusions.cover(path, true) || exclusions.cover(path + "/x", false),
          "what is beneath an excluded directory is excluded");
}

void check_names(std::string_view input, bool zero_terminated) {
  std::string before;
  try {
    read_name_list(MemoryFile(input).fd(), zero_terminated, [&](std::string_view name) {
      require(!name.empty() && name.find('\0') == std::string_view::npos, "a name is a C string");
      const std::string path = canonical_path(name).value_or("");
      require(path.empty() || is_canonical_path(path), "a path stays beneath the root");
      check_sum(name);
      check_glob(std::exchange(before, name), path);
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
