#include "formats/x509/name.h"

#include <array>

#include "formats/text/unicode.h"
#include "formats/x509/fields.h"

namespace gpusign::x509 {
namespace {

constexpr size_t kMaxAttributes = 128;
constexpr size_t kMaxBriefBytes = 199;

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
    {kCommonName, "CN"},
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
    {kEmailAddress, "emailAddress"},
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
  for (der::Reader sets = fields_of(name); !sets.at_end();) {
    der::Reader set = fields_of(sets.read(der::kSet));
    for (bool first = true; !set.at_end(); first = false) visit(read_attribute(set, first));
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

// Appends text in lower case, with one space for each run of white space between words.
void append_folded(std::string& out, std::string_view text) {
  const size_t start = out.size();
  bool gap = false;
  for (const char c : text) {
    if (is_white_space(c)) {
      gap = out.size() != start;
      continue;
    }
    if (gap) out += ' ';
    gap = false;
    out += lower_case(c);
  }
}

// Each field has a length or an end that UTF-8 lacks, so no two attributes run together alike.
void append_comparable(std::string& out, const Attribute& attribute) {
  constexpr char kNotUtf8 = '\xff';
  (out += static_cast<char>(attribute.oid.size())) += as_text(attribute.oid);
  std::string room;
  if (const std::optional<std::string_view> text = text_of(attribute.value, room)) {
    append_folded(out += '=', *text);
    out += kNotUtf8;
  } else {
    (out += '#') += as_text(attribute.value.whole);
  }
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
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c > '>' && c != '\\' && c != '\x7f') continue;  // Letters, mostly.
    const bool is_control = static_cast<uint8_t>(c) < ' ' || c == '\x7f';
    const bool at_edge = (i == 0 && (c == ' ' || c == '#')) || (i + 1 == text.size() && c == ' ');
    if (!is_control && !at_edge && !is_reserved(c)) continue;
    out.append(text.substr(copied, i - copied)) += '\\';
    if (is_control) out += to_hex(as_bytes(text.substr(i, 1)));
    copied = is_control ? i + 1 : i;
  }
  out += text.substr(copied);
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

void append_comparable_rdn(std::string& out, Bytes rdn) {
  der::Reader set = fields_of(rdn);
  if (set.at_end()) return;
  const size_t start = out.size();
  append_comparable(out, read_attribute(set, true));
  if (!set.at_end()) {  // The attributes of one relative name match in any order.
    std::vector<std::string> attributes = {out.substr(start)};
    while (!set.at_end()) append_comparable(attributes.emplace_back(), read_attribute(set, false));
    std::ranges::sort(attributes);
    out.resize(start);
    for (const std::string& attribute : attributes) out += attribute;
  }
  out += '\0';  // No OID has this length.
}

std::string comparable_name(Bytes name) {
  std::string out;
  for (der::Reader sets = fields_of(name); !sets.at_end();) {
    append_comparable_rdn(out, sets.read(der::kSet));
  }
  return out;
}

void for_each_value(Bytes name, std::string_view oid,
                    const std::function<void(std::string_view)>& visit) {
  std::string room;
  for_each_attribute(name, [&](const Attribute& attribute) {
    if (as_text(attribute.oid) == oid) visit(text_of(attribute.value, room).value_or(""));
  });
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
    if (end == start) return;
    out += attribute.opens_set ? ',' : '+';
    std::rotate(&out[start], &out[end], out.data() + out.size());
  });
}

std::string brief_name(Bytes name) {
  std::string text;
  append_name(text, name);
  if (text.size() <= kMaxBriefBytes) return text;
  size_t size = kMaxBriefBytes;
  while ((text[size] & 0xc0) == 0x80) --size;  // Not inside a character.
  return text.substr(0, size) + "...";
}

}  // namespace gpusign::x509
