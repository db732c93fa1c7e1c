#include "cli/shards/shard_writer.h"

#include "formats/records/jsonl_splitter.h"

namespace gpusign {
namespace {

std::string name_in_note(Reason reason) {
  return std::string(reason == Reason::kNone ? name_of(Verdict::kValid) : name_of(reason));
}

// False, with the record as it was, if it could not be read back as it is with the note beside it.
bool attach(const Member& note, std::vector<Member>& record) {
  if (record.empty() || std::ranges::any_of(record, [](const Member& member) {
        return member.name.find('\\') != std::string_view::npos || is_shard_note(member);
      })) {
    return false;
  }
  record.push_back(note);
  if (fits_record_limit(record)) return true;
  record.pop_back();
  return false;
}

}  // namespace

std::string name_of_shard(const ShardNote& note) {
  return "shard " + std::to_string(note.index) + '/' + std::to_string(note.count);
}

ShardNote::Counts counts_of(const Tally& tally) {
  ShardNote::Counts counts;
  for (size_t i = 0; i < kReasons.size(); ++i) {
    if (tally.by_reason[i] != 0) counts[name_in_note(static_cast<Reason>(i))] = tally.by_reason[i];
  }
  return counts;
}

std::optional<Tally> tally_of(const ShardNote::Counts& counts) {
  Tally tally;
  size_t known = 0;
  for (size_t i = 0; i < kReasons.size(); ++i) {
    const auto found = counts.find(name_in_note(static_cast<Reason>(i)));
    if (found == counts.end()) continue;
    tally.by_reason[i] = found->second;
    ++known;
  }
  return known == counts.size() ? std::optional(tally) : std::nullopt;
}

ShardWriter::ShardWriter(OutputFile& output, OutputFormat format)
    : output_(output, format), format_(format) {}

void ShardWriter::add_option(std::string_view option, bool given) {
  if (given) note.options.append(note.options.empty() ? "" : " ").append(option);
}

void ShardWriter::note_failure(const std::string& what) {
  if (failures_++ == 0) note.failure = printable(what);
  failures_checksum_ = chain_line(failures_checksum_, what);
}

void ShardWriter::write(const Block& block) {
  if (block.lines.empty()) return;
  uint64_t records = 0;
  for (std::string_view rest = block.lines; !rest.empty(); ++records) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    checksum_ = chain_line(checksum_, line);
    rest.remove_prefix(line.size() + 1);
  }
  if (held_.records != 0) output_.write(held_);

  const bool is_plain = block.bytes.data() == block.lines.data();
  held_lines_.clear();
  held_lines_.append(block.lines);
  held_bytes_.clear();
  if (!is_plain) held_bytes_.append(block.bytes);
  held_ = {(is_plain ? held_lines_ : held_bytes_).view(), records, block.checksum,
           held_lines_.view()};
}

void ShardWriter::finish(const Tally& tally) {
  note.counts = counts_of(tally);
  if (failures_ > 1) {
    note.failure += ", and " + std::to_string(failures_ - 1) + " more with the checksum " +
                    std::to_string(failures_checksum_);
  }
  if (failures_ != 0) say(name_of_shard(note) + ": " + note.failure);
  const std::string head = note_head(note);
  const std::string text = close_note(head, vouch ? vouch(head) : "", checksum_);
  const Member member = {Field::kOther, false, kShardMember, text};

  BlockWriter writer(format_);
  writer.begin(output_.records());
  JsonlSplitter splitter(held_.lines, JsonlFraming::kLines, true);
  Record record;
  bool attached = false;
  for (uint64_t left = held_.records; left != 0; --left) {
    splitter.next(record);
    attached = left == 1 && attach(member, record.members);
    writer.add(record.members);
  }
  if (!attached) writer.add({&member, 1});
  output_.write(writer.finish());
  output_.close();
}

}  // namespace gpusign
