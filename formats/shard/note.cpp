#include "formats/shard/note.h"

#include "formats/json/object.h"
#include "formats/json/safe_string.h"
#include "formats/records/archive_layout.h"

namespace gpusign {
namespace {

constexpr std::string_view kListName = R"(,"list":)";
constexpr std::string_view kCheckName = R"(,"check":)";

std::string& begin_member(std::string& out, std::string_view name) {
  if (out.back() != '{') out += ',';
  append_safe_string(out, name);
  return out += ':';
}

void add_counts(std::string& out, std::string_view name, const ShardNote::Counts& counts) {
  begin_member(out, name) += '{';
  for (const auto& [reason, count] : counts) begin_member(out, reason) += std::to_string(count);
  out += '}';
}

std::string check_of(std::string_view rest_of_note, uint64_t lines) {
  const uint64_t big_endian = __builtin_bswap64(chain_line(lines, rest_of_note));
  return to_hex(as_bytes(archive::bytes_of(big_endian)));
}

std::string text_of_name(const Member& member) {
  const std::string_view escaped = plain_name(member);
  std::string text(escaped.size(), '\0');
  const std::optional<size_t> size = unescape(escaped, text.data(), LoneSurrogate::kRefuse);
  if (!size) refuse_member(escaped, "is not text");
  return text.substr(0, *size);
}

ShardNote::Counts counts_in(const Member& object) {
  ShardNote::Counts counts;
  for (const Member& member : members_of(plain_name(object), object.value)) {
    const uint64_t count = JsonObject({&member, 1}).take_number(plain_name(member));
    if (!counts.emplace(text_of_name(member), count).second)
      refuse_member(plain_name(member), "is repeated");
  }
  return counts;
}

void take_head(JsonObject& object, ShardNote& note) {
  note.index = object.take_number("shard");
  note.count = object.take_number("of");
  if (note.index == 0 || note.index > note.count || note.count > kMaxShards) {
    refuse_member("shard", "is out of range");
  }
  object.take_string("command", note.command);
  object.take_string("options", note.options);
  object.take_string("keys", note.keys);
  object.take_string("input", note.input);
  if (object.has("piped")) object.take_string("piped", note.piped);
  note.counts = counts_in(object.take("counts"));
  if (object.has("last_resort")) note.last_resort = counts_in(object.take("last_resort"));
  if (object.has("failure")) object.take_string("failure", note.failure);
  note.is_private = object.take_flag("private");
  note.origin = object.take_number("origin");
  note.line_feeds.reset();
  if (object.has("line_feeds")) note.line_feeds = object.take_number("line_feeds");
  note.continues = object.take_flag("continues");
}

}  // namespace

uint64_t chain_line(uint64_t checksum, std::string_view line) {
  return archive::hash(line, checksum);
}

std::string note_head(const ShardNote& note) {
  std::string out = "{";
  begin_member(out, "v") +=
      std::to_string(note.census.empty() && note.sealed.empty() ? 1 : kShardNoteVersion);
  begin_member(out, "shard") += std::to_string(note.index);
  begin_member(out, "of") += std::to_string(note.count);
  append_safe_string(begin_member(out, "command"), note.command);
  append_safe_string(begin_member(out, "options"), note.options);
  append_safe_string(begin_member(out, "keys"), note.keys);
  append_safe_string(begin_member(out, "input"), note.input);
  if (!note.piped.empty()) append_safe_string(begin_member(out, "piped"), note.piped);
  add_counts(out, "counts", note.counts);
  if (!note.last_resort.empty()) add_counts(out, "last_resort", note.last_resort);
  if (!note.census.empty()) {
    begin_member(out, "census") += '{';
    for (const auto& [table, rows] : note.census) add_counts(out, table, rows);
    out += '}';
  }
  if (!note.sealed.empty()) append_safe_string(begin_member(out, "sealed"), note.sealed);
  if (!note.failure.empty()) append_safe_string(begin_member(out, "failure"), note.failure);
  if (note.is_private) begin_member(out, "private") += "true";
  begin_member(out, "origin") += std::to_string(note.origin);
  if (note.line_feeds) begin_member(out, "line_feeds") += std::to_string(*note.line_feeds);
  if (note.continues) begin_member(out, "continues") += "true";
  return out;
}

std::string close_note(std::string head, std::string_view seal_line, uint64_t lines) {
  if (seal_line.ends_with('\n')) seal_line.remove_suffix(1);
  if (!seal_line.empty()) head.append(kListName).append(seal_line);
  const std::string check = check_of(head, lines);
  return head.append(kCheckName) + '"' + check + "\"}";
}

ParsedShardNote parse_shard_note(std::string_view text, uint64_t lines) {
  const std::vector<Member> members = members_of("gpusign_shard", text);
  JsonObject object(members);
  const uint64_t version = object.take_number("v");
  if (version == 0 || version > kShardNoteVersion) {
    throw BadObject{"its note has version " + std::to_string(version) +
                        ", and this gpusign reads versions 1 to " +
                        std::to_string(kShardNoteVersion),
                    version > kShardNoteVersion};
  }
  ParsedShardNote parsed;
  take_head(object, parsed.note);
  if (version > 1 && object.has("sealed")) object.take_string("sealed", parsed.note.sealed);
  if (version > 1 && object.has("census")) {
    for (const Member& table : members_of("census", object.take("census").value)) {
      parsed.note.census[text_of_name(table)] = counts_in(table);
    }
  }
  // What is signed is spelt anew from what was read, so nothing read can escape the signature.
  parsed.head = note_head(parsed.note);
  if (object.has("list")) {
    parse_file_set_line(members_of("list", object.take("list").value), parsed.list.emplace());
    if (!parsed.list->seal) refuse_member("list", "is not a seal");
  }
  std::string check;
  object.take_string("check", check);
  object.expect_no_more();
  parsed.matches = check == check_of(text.substr(0, text.rfind(kCheckName)), lines);
  return parsed;
}

}  // namespace gpusign
