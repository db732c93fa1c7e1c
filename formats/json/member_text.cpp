#include "formats/json/member_text.h"

#include "formats/json/fields.h"
#include "formats/json/scanner.h"
#include "formats/json/string.h"
#include "formats/text/encoding.h"

namespace gpusign {
namespace {

// Only an array or an object has room for white space.
bool spans_lines(std::string_view value) {
  return (value.starts_with('{') || value.starts_with('[')) &&
         value.find('\n') != std::string_view::npos;
}

// Hands `emit` the characters of a valid value, less the white space outside its strings.
template <class Emit>
void compact(std::string_view value, Emit emit) {
  bool in_string = false;
  bool escaped = false;
  for (const char c : value) {
    if (in_string || !is_json_space(c)) emit(c);
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
  }
}

void append_encoded(Buffer& out, Bytes bytes, size_t size, char* (*encode)(Bytes, char*)) {
  char* text = out.room(size + 2);
  *text = '"';
  *encode(bytes, text + 1) = '"';
  out.commit(size + 2);
}

size_t value_size(const Member& member) {
  if (!member.decoded) {
    if (!spans_lines(member.value)) return member.value.size();
    size_t size = 0;
    compact(member.value, [&](char /*c*/) { ++size; });
    return size;
  }
  switch (spelling_of(member.field)) {
    case Spelling::kHex: return hex_size(member.value.size()) + 2;
    case Spelling::kBase64: return base64_size(member.value.size()) + 2;
    case Spelling::kText: break;
  }
  return quoted_size(member.value);
}

}  // namespace

void append_value(Buffer& out, const Member& member) {
  if (!member.decoded) {
    if (!spans_lines(member.value)) return out.append(member.value);
    return compact(member.value, [&](char c) { out.push_back(c); });
  }
  const Bytes bytes = as_bytes(member.value);
  switch (spelling_of(member.field)) {
    case Spelling::kHex: return append_encoded(out, bytes, hex_size(bytes.size()), encode_hex);
    case Spelling::kBase64:
      return append_encoded(out, bytes, base64_size(bytes.size()), encode_base64);
    case Spelling::kText: return append_quoted(out, member.value);
  }
}

void append_members(Buffer& out, std::span<const Member> members) {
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
    append_value(out, member);
  }
}

bool fits_record_limit(std::span<const Member> members) {
  if (members.size() > kMaxRecordFields) return false;
  // A byte takes at most six characters, and a field's own name with its punctuation thirteen.
  size_t bound = 2;
  for (const Member& member : members) bound += member.name.size() + 6 * member.value.size() + 13;
  if (bound <= kMaxRecordBytes) return true;

  size_t size = 1;
  for (const Member& member : members) {
    const size_t name = member.name.empty() ? name_of(member.field).size() + 2 : member.name.size();
    size += name + 1 + value_size(member) + 1;
  }
  return size <= kMaxRecordBytes;
}

}  // namespace gpusign
