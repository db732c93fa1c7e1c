#include "formats/x509/name.h"

#include <array>

#include "formats/text/unicode.h"

namespace gpusign::x509 {
namespace {

constexpr size_t kMaxAttributes = 128;
constexpr size_t kMaxQuotedBytes = 200;

constexpr uint8_t kUtf8String = 0x0c;
constexpr uint8_t kNumericString = 0x12;
constexpr uint8_t kPrintableString = 0x13;
constexpr uint8_t kTeletexString = 0x14;
constexpr uint8_t kIa5String = 0x16;
constexpr uint8_t kVisibleString = 0x1a;
constexpr uint8_t kUniversalString = 0x1c;
constexpr uint8_t kBmpString = 0x1e;

struct ShortName {
  std::string_view oid;
  std::string_view name;
};

constexpr auto kShortNames = std::to_array<ShortName>({
    {"\x55\x04\x03", "CN"},
    {"\x55\x04\x04", "SN"},
    {"\x55\x04\x05", "serialNumber"},
    {"\x55\x04\x06", "C"},
    {"\x55\x04\x07", "L"},
    {"\x55\x04\x08", "ST"},
    {"\x55\x04\x09", "street"},
    {"\x55\x04\x0a", "O"},
    {"\x55\x04\x0b", "OU"},
    {"\x55\x04\x0c", "title"},
    {"\x55\x04\x11", "postalCode"},
    {"\x55\x04\x2a", "GN"},
    {"\x55\x04\x61", "organizationIdentifier"},
    {"\x2a\x86\x48\x86\xf7\x0d\x01\x09\x01", "emailAddress"},
    {"\x09\x92\x26\x89\x93\xf2\x2c\x64\x01\x01", "UID"},
    {"\x09\x92\x26\x89\x93\xf2\x2c\x64\x01\x19", "DC"},
});

struct Attribute {
  Bytes oid;
  der::Value value;
  bool opens_set;  // It is the first of its relative name.
};

Attribute read_attribute(der::Reader& set, bool opens_set) {
  der::Reader fields = set.read_sequence();
  const Attribute attribute{fields.read_encoded_oid(), fields.read_any(), opens_set};
  fields.expect_end();
  return attribute;
}

template <class Visit>
void for_each_attribute(Bytes name, const Visit& visit) {
  for (der::Reader sets(name); !sets.at_end();) {
    der::Reader set(sets.read(der::kSet));
    visit(read_attribute(set, true));
    while (!set.at_end()) visit(read_attribute(set, false));
  }
}

// The UTF-8, in `room`, of code points that take `width` bytes each, highest byte first.
std::optional<std::string_view> to_utf8(Bytes units, size_t width, std::string& room) {
  if (units.size() % width != 0) return std::nullopt;
  room.clear();
  for (; !units.empty(); units = units.subspan(width)) {
    uint32_t code_point = 0;
    for (const uint8_t byte : units.first(width)) code_point = code_point << 8 | byte;
    if (code_point > 0x10ffff) return std::nullopt;
    utf8::unchecked::append(code_point, std::back_inserter(room));
  }
  return room;
}

// An attribute's value in UTF-8, perhaps in `room`. Nothing if it is no string, or a broken one.
std::optional<std::string_view> text_of(const der::Value& value, std::string& room) {
  std::optional<std::string_view> text;
  switch (value.tag) {
    case kUtf8String:
    case kNumericString:
    case kPrintableString:
    case kIa5String:
    case kVisibleString: text = as_text(value.content); break;
    case kTeletexString: text = to_utf8(value.content, 1, room); break;  // Latin-1, in practice.
    case kBmpString: text = to_utf8(value.content, 2, room); break;
    case kUniversalString: text = to_utf8(value.content, 4, room); break;
    default: break;
  }
  return text && is_utf8(*text) ? text : std::nullopt;
}

std::string fold(std::string_view text) {
  std::string folded;
  bool gap = false;
  for (const char c : text) {
    if (is_white_space(c)) {
      gap = !folded.empty();
      continue;
    }
    if (gap) folded += ' ';
    gap = false;
    folded += lower_case(c);
  }
  return folded;
}

void append_type(std::string& out, Bytes oid) {
  for (const ShortName& known : kShortNames) {
    if (known.oid == as_text(oid)) {
      out += known.name;
      return;
    }
  }
  out += der::dotted_oid(oid);
}

bool is_reserved(char c) {
  return c == '"' || c == '+' || c == ',' || c == ';' || c == '<' || c == '>' || c == '\\';
}

void append_escaped(std::string& out, std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (static_cast<uint8_t>(c) < ' ' || c == '\x7f') {
      out += '\\' + to_hex(as_bytes(text.substr(i, 1)));
      continue;
    }
    const bool at_edge = (i == 0 && (c == ' ' || c == '#')) || (i + 1 == text.size() && c == ' ');
    if (at_edge || is_reserved(c)) out += '\\';
    out += c;
  }
}

}  // namespace

Bytes read_name(der::Reader& reader) {
  const Bytes name = reader.read(der::kSequence);
  size_t count = 0;
  for_each_attribute(name, [&](const Attribute& /*attribute*/) {
    if (++count > kMaxAttributes) throw der::Error("a name has more than the limit of 128 parts");
  });
  return name;
}

std::string comparable_name(Bytes name) {
  std::string out;
  std::string room;
  // With its length before each field, no two names run together alike.
  const auto add = [&](char kind, std::string_view field) {
    out.append(std::to_string(field.size())).append(1, kind).append(field);
  };
  for_each_attribute(name, [&](const Attribute& attribute) {
    add(attribute.opens_set ? ',' : '+', as_text(attribute.oid));
    if (const std::optional<std::string_view> text = text_of(attribute.value, room)) {
      add('=', fold(*text));
    } else {
      add('#', as_text(attribute.value.whole));
    }
  });
  return out;
}

void append_name(std::string& out, Bytes name) {
  // The last attribute is written first, so each goes in front of those before it.
  const size_t start = out.size();
  std::string room;
  for_each_attribute(name, [&](const Attribute& attribute) {
    const size_t end = out.size();
    append_type(out, attribute.oid);
    out += '=';
    if (const std::optional<std::string_view> text = text_of(attribute.value, room)) {
      append_escaped(out, *text);
    } else {
      out += '#' + to_hex(attribute.value.whole);
    }
    if (end != start) out += attribute.opens_set ? ',' : '+';
    std::rotate(&out[start], &out[end], out.data() + out.size());
  });
}

std::string quote_name(Bytes name) {
  std::string text = "'";
  append_name(text, name);
  if (text.size() <= kMaxQuotedBytes) return text + '\'';
  size_t size = kMaxQuotedBytes;
  while ((text[size] & 0xc0) == 0x80) --size;  // Not inside a character.
  return text.substr(0, size) + "...'";
}

}  // namespace gpusign::x509
