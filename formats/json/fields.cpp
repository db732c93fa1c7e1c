#include "formats/json/fields.h"

#include <array>

#include "formats/json/field_names.h"
#include "formats/json/string.h"
#include "gpu/text/encoding.h"

namespace gpusign {
namespace {

std::string_view inside_quotes(std::string_view text) { return text.substr(1, text.size() - 2); }
bool has_escape(std::string_view text) { return text.find('\\') != std::string_view::npos; }

}  // namespace

std::string_view name_of(Field field) { return kFieldNames[static_cast<size_t>(field)]; }

void classify(std::string_view name, Member& member) {
  const std::string_view inside = inside_quotes(name);
  member.field = field_named(inside);
  if (member.field != Field::kOther) return;
  member.name = name;
  std::array<char, 6 * kLongestFieldName> plain;  // Every letter may be a \uXXXX.
  if (inside.size() <= plain.size() && has_escape(inside)) {
    const size_t size = unescape(inside, plain.data(), LoneSurrogate::kKeep).value_or(0);
    member.field = field_named({plain.data(), size});
  }
}

std::optional<std::string_view> plain_text(const Member& member) {
  const std::string_view text = member.value;
  if (member.decoded) return text;
  if (spelling_of(member.field) != Spelling::kText || !text.starts_with('"') || has_escape(text)) {
    return std::nullopt;
  }
  return inside_quotes(text);
}

std::optional<size_t> decode_value(const Member& member, uint8_t* out) {
  std::string_view text = member.value;
  char* const out_text = reinterpret_cast<char*>(out);
  if (member.decoded) return text.copy(out_text, text.size());
  if (text.size() < 2 || text.front() != '"') return std::nullopt;
  text = inside_quotes(text);
  const Spelling spelling = spelling_of(member.field);
  if (spelling == Spelling::kText) return unescape(text, out_text, LoneSurrogate::kRefuse);

  const auto decode = spelling == Spelling::kHex ? decode_hex : decode_base64;
  if (const std::optional<size_t> size = decode(text, out)) return size;
  // Some JSON writers escape the '/' or '+' of base64.
  const std::optional<size_t> size = unescape(text, out_text, LoneSurrogate::kRefuse);
  return size ? decode({out_text, *size}, out) : std::nullopt;
}

Fault oversized_record() {
  static_assert(kMaxRecordBytes == 64 << 20);
  return {Fault::kTooLarge, "the record is larger than the limit of 64 MiB"};
}

Fault overfull_record() {
  return {Fault::kTooLarge,
          "the record has more than the limit of " + std::to_string(kMaxRecordFields) + " fields"};
}

void RepeatFinder::check(Record& record) {
  uint32_t seen = 0;
  size_t others = 0;
  size_t name_bytes = 0;
  for (const Member& member : record.members) {
    if (member.field == Field::kOther) {
      ++others;
      name_bytes += member.name.size();
      continue;
    }
    const uint32_t bit = 1U << static_cast<int>(member.field);
    if (seen & bit) {
      const std::string name(name_of(member.field));
      record.fault = Fault{Fault::kMalformed, "the field \"" + name + "\" is repeated"};
      return;
    }
    seen |= bit;
  }
  if (others > 1 && repeats_other(record.members, name_bytes)) {
    record.fault = Fault{Fault::kMalformed, "a field is repeated"};
  }
}

bool RepeatFinder::repeats_other(std::span<const Member> members, size_t name_bytes) {
  names_.clear();
  char* out = unescaped_.room(name_bytes);
  for (const Member& member : members) {
    if (member.field != Field::kOther) continue;
    const size_t size = unescape(inside_quotes(member.name), out, LoneSurrogate::kKeep).value_or(0);
    names_.emplace_back(out, size);
    out += size;
  }
  std::sort(names_.begin(), names_.end());
  return std::adjacent_find(names_.begin(), names_.end()) != names_.end();
}

}  // namespace gpusign
