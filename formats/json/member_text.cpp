#include "formats/json/member_text.h"

#include "formats/json/fields.h"
#include "formats/json/scanner.h"
#include "formats/json/string.h"
#include "formats/text/unicode.h"
#include "gpu/text/encoding.h"

namespace gpusign {
namespace {

// Whether a value has a line feed. Only an array or an object can.
bool spans_lines(std::string_view value) {
  return (value.starts_with('{') || value.starts_with('[')) &&
         value.find('\n') != std::string_view::npos;
}

// Appends a valid value, less the white space outside its strings.
void append_compact(auto& out, std::string_view value) {
  bool in_string = false;
  bool escaped = false;
  for (const char c : value) {
    if (in_string || !is_json_space(c)) out.push_back(c);
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
  }
}

// An output that only counts what it is given.
struct Counter {
  void push_back(char /*c*/) { ++size; }
  void append(std::string_view text) { size += text.size(); }
  size_t size = 0;
};

void append_encoded(Counter& out, Bytes /*bytes*/, size_t size, auto /*encode*/) {
  out.size += size + 2;
}

void append_encoded(Buffer& out, Bytes bytes, size_t size, char* (*encode)(Bytes, char*)) {
  char* text = out.room(size + 2);
  *text = '"';
  *encode(bytes, text + 1) = '"';
  out.commit(size + 2);
}

void spell_value(auto& out, const Member& member) {
  if (!member.decoded) {
    if (!spans_lines(member.value)) return out.append(member.value);
    return append_compact(out, member.value);
  }
  const Bytes bytes = as_bytes(member.value);
  switch (spelling_of(member.field)) {
    case Spelling::kHex: return append_encoded(out, bytes, hex_size(bytes.size()), encode_hex);
    case Spelling::kBase64:
      return append_encoded(out, bytes, base64_size(bytes.size()), encode_base64);
    case Spelling::kText: return append_json_string(out, member.value);
  }
}

void spell_members(auto& out, std::span<const Member> members) {
  for (const Member& member : members) {
    if (&member != members.data()) out.push_back(',');
    if (member.name.empty()) {
      out.push_back('"');
      out.append(name_of(member.field));
      out.push_back('"');
    } else {
      out.append(member.name);
    }
    out.push_back(':');
    spell_value(out, member);
  }
}

}  // namespace

void append_value(Buffer& out, const Member& member) { spell_value(out, member); }
void append_members(Buffer& out, std::span<const Member> members) { spell_members(out, members); }

Member message_member(std::string_view message) {
  Member member = {Field::kMsg, true, {}, message};
  if (!is_utf8(message) || !fits_record_limit({&member, 1})) member.field = Field::kMsgB64;
  return member;
}

bool fits_record_limit(std::span<const Member> members) {
  if (members.size() > kMaxRecordFields) return false;
  // A byte takes at most six characters, and a field's own name with its punctuation thirteen.
  size_t bound = 2;
  for (const Member& member : members) bound += member.name.size() + 6 * member.value.size() + 13;
  if (bound <= kMaxRecordBytes) return true;

  Counter text;
  spell_members(text, members);
  return text.size + 2 <= kMaxRecordBytes;
}

}  // namespace gpusign
