#include "cli/shards/shard_writer.h"

#include <set>

#include "cli/shards/job_digest.h"
#include "cli/terminal/diagnostics.h"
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

ShardWriter* ShardWriter::wrap(Job& job, std::optional<Shard> shard,
                               std::initializer_list<Option> options) {
  if (!shard) return nullptr;
  std::set<std::string> fingerprints;
  for (const KnownKey* known :
       job.keys != nullptr ? job.keys->given() : std::span<const KnownKey* const>()) {
    if (known->leaves != nullptr) throw UsageError(why_not_in_parts(known->key));
    fingerprints.insert(known->key.fingerprint);
  }
  JobDigest keys;
  for (const std::string& fingerprint : fingerprints) keys.add(fingerprint);

  auto writer = std::make_unique<ShardWriter>(job);
  ShardNote& note = writer->note;
  note.index = shard->index;
  note.count = shard->count;
  note.command = job.kind.command;
  note.keys = keys.hex();
  note.options = job.kind.option;
  for (const auto& [name, given] : options) {
    if (given) note.options.append(note.options.empty() ? "" : " ").append(name);
  }
  job.format.is_shard = true;
  job.part_name = name_of_shard(note);
  job.destination = std::move(writer);
  return static_cast<ShardWriter*>(job.destination.get());
}

void ShardWriter::note_failure(const std::string& what, Exit status) {
  if (failures_++ == 0) note.failure = printable(what);
  failures_checksum_ = chain_line(failures_checksum_, what);
  job.summary.exit_with_at_least(status);
}

void ShardWriter::note_reading(uint64_t origin, const Input& last) {
  note.origin = origin;
  note.continues = !last.part.is_first();
  note.line_feeds = last.cut_short ? std::nullopt : std::optional(last.line_feeds);
  // The next shard goes on from a place that the whole job would never have reached.
  if (last.cut_short && !last.part.is_last()) {
    note_failure("the reading of " + last.name + " stopped between bytes " +
                 std::to_string(last.part.begin) + " and " + std::to_string(last.part.end));
  }
}

UnfinishedWrite ShardWriter::write(const Block& block, bool /*may_defer*/) {
  uint64_t records = 0;
  for (std::string_view rest = block.lines; !rest.empty(); ++records) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    checksum_ = chain_line(checksum_, line);
    rest.remove_prefix(line.size() + 1);
  }
  if (held_.records != 0) BlockOutput::write(held_, false);

  const bool is_plain = block.bytes.data() == block.lines.data();
  held_lines_.clear();
  held_lines_.append(block.lines);
  held_bytes_.clear();
  if (!is_plain) held_bytes_.append(block.bytes);
  held_ = {(is_plain ? held_lines_ : held_bytes_).view(), records, block.checksum,
           held_lines_.view()};
  return {};
}

void ShardWriter::close() {
  note.counts = counts_of(job.summary.tally);
  note.census = job.summary.census.tables;
  if (job.summary.list) note.sealed = job.summary.list->json();
  note.is_private = job.is_private();
  if (failures_ > 1) {
    note.failure += ", and " + std::to_string(failures_ - 1) + " more with the checksum " +
                    std::to_string(failures_checksum_);
  }
  if (failures_ != 0) say(name_of_shard(note) + ": " + note.failure);
  const std::string head = note_head(note);
  const std::string text = close_note(head, vouch ? vouch(head) : "", checksum_);
  const Member member = {Field::kOther, false, kShardMember, text};

  BlockWriter writer(job.format);
  writer.begin(records());
  JsonlSplitter splitter(held_.lines, JsonlLayout::kLines, true);
  Record record;
  bool attached = false;
  for (uint64_t left = held_.records; left != 0; --left) {
    splitter.next(record);
    attached = left == 1 && attach(member, record.members);
    writer.add(record.members);
  }
  if (!attached) writer.add({&member, 1});
  BlockOutput::write(writer.finish(), false);
  BlockOutput::close();
}

}  // namespace gpusign
