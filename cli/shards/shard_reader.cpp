#include "cli/shards/shard_reader.h"

#include "cli/shards/shard_writer.h"
#include "formats/json/member_text.h"

namespace gpusign {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 20;
constexpr const char* kRemedy = "; copy that shard again, or run it again";

// The checksum is of records as gpusign spells them, so a shard may be converted or compressed.
uint64_t chain_record(uint64_t checksum, std::span<const Member> members, Buffer& line) {
  line.clear();
  line.push_back('{');
  append_members(line, members);
  line.push_back('}');
  return chain_line(checksum, line.view());
}

}  // namespace

void for_each_record(const Input& input, Reader& reader, const RecordTaker& take) {
  Chunk chunk;
  Record record;
  for (uint64_t positions = 0; reader.cut(chunk, kChunkBytes); positions += chunk.positions()) {
    while (chunk.next(record)) {
      if (record.fault) {
        throw UsageError(locate(input, positions + record.position) + ": " + record.fault->detail +
                         kRemedy);
      }
      take(record.members);
    }
  }
}

std::string ShardFile::label() const { return input->name + " (" + name_of_shard(note) + ')'; }

ShardFile examine_shard(Input& input) {
  ShardFile shard;
  shard.input = &input;
  Buffer note;  // Of the latest record. An earlier one's is a field like any other.
  Buffer line;
  uint64_t checksum = 0;
  for_each_record(input, OpenInput(input).reader(), [&](std::span<const Member> members) {
    note.clear();
    if (!members.empty() && is_shard_note(members.back())) {
      append_value(note, members.back());
      shard.note_is_bare = members.size() == 1;
      shard.checksum = shard.note_is_bare
                           ? checksum
                           : chain_record(checksum, members.first(members.size() - 1), line);
    }
    checksum = chain_record(checksum, members, line);
    ++shard.lines;
  });
  if (note.empty()) {
    throw UsageError(
        input.name +
        " does not end with a shard's note, so it was cut short or was not written with --shard" +
        kRemedy);
  }
  if (shard.note_is_bare) --shard.lines;

  try {
    static_cast<ParsedShardNote&>(shard) = parse_shard_note(note.view(), shard.checksum);
  } catch (const BadObject& bad) {
    throw UsageError(input.name + (bad.newer_version
                                       ? ": " + bad.detail + "; merge with a newer one"
                                       : " has a damaged note: " + bad.detail + kRemedy));
  }
  if (!shard.matches) {
    throw UsageError(shard.label() + " fails its checksum, so it was changed after it was written" +
                     kRemedy);
  }
  const std::optional<Tally> tally = tally_of(shard.note.counts);
  const std::optional<Tally> last_resort = tally_of(shard.note.last_resort);
  if (!tally || !last_resort) {
    throw UsageError(shard.label() +
                     " counts an unknown reason; merge with the gpusign that wrote it");
  }
  shard.tally = *tally;
  shard.last_resort = *last_resort;
  return shard;
}

void read_shard(const ShardFile& shard, const RecordTaker& take) {
  Buffer line;
  uint64_t lines = 0;
  uint64_t checksum = 0;
  for_each_record(*shard.input, OpenInput(*shard.input).reader(),
                  [&](std::vector<Member>& members) {
                    if (lines == shard.lines) return;
                    if (++lines == shard.lines && !shard.note_is_bare && !members.empty()) {
                      members.pop_back();
                    }
                    checksum = chain_record(checksum, members, line);
                    take(members);
                  });
  if (lines != shard.lines || checksum != shard.checksum) {
    throw UsageError(shard.label() +
                     " changed while it was read; merge once every shard has ended");
  }
}

}  // namespace gpusign
