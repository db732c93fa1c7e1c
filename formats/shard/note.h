// The bookkeeping at the end of a shard's output, as gpusign-shards(7) defines it.
#pragma once

#include <map>

#include "formats/file_set/file_set.h"

namespace gpusign {

// A note has this version if it has a census or `sealed`, and else version 1.
inline constexpr uint64_t kShardNoteVersion = 2;
inline constexpr uint64_t kMaxShards = 100000;
// The member that holds a note.
inline constexpr std::string_view kShardMember = R"("gpusign_shard")";

struct ShardNote {
  using Counts = std::map<std::string, uint64_t>;  // By reason, or "valid".

  uint64_t index = 0;
  uint64_t count = 0;

  // What all shards of a job have in common.
  std::string command;
  std::string options;
  std::string keys;   // These three are digests.
  std::string input;  // Of sizes and samples;
  std::string piped;  // of all that came through pipes, if anything did.

  Counts counts;
  Counts last_resort;  // Of the verdicts at the end that stand only if nothing else has failed.
  std::map<std::string, Counts> census;  // The tables of the job's report.
  std::string sealed;                    // What that report says of a file list's seals, as JSON.
  // What went wrong beyond the shard's own records, such as a rejected list or a directory that
  // cannot be listed. Only if every shard has met the same do they add up to the whole job.
  std::string failure;
  bool is_private = false;

  // The byte from which the lines of the shard's first input are counted.
  uint64_t origin = 0;
  // Line feeds in the shard's part of its last input. Nothing if the reading ended early.
  std::optional<uint64_t> line_feeds = 0;
  bool continues = false;  // That input began in an earlier shard.
};

// A note is its head, then for a file list the seal line that vouches for it, then the check.
std::string note_head(const ShardNote& note);
// `lines` is the checksum of the shard without its note.
std::string close_note(std::string head, std::string_view seal_line, uint64_t lines);

// Takes one more line into a checksum that began as 0. The line has no line feed.
uint64_t chain_line(uint64_t checksum, std::string_view line);

struct ParsedShardNote {
  ShardNote note;
  std::string head;
  std::optional<FileSetLine> list;
  bool matches = false;  // Whether the check fits the note and the lines.
};

// `text` is valid JSON. Throws BadObject.
ParsedShardNote parse_shard_note(std::string_view text, uint64_t lines);

inline bool is_shard_note(const Member& member) { return member.name == kShardMember; }
// A note with no record to carry it.
inline bool is_bare_note(std::span<const Member> members) {
  return members.size() == 1 && is_shard_note(members.front());
}

}  // namespace gpusign
