#include "formats/json/object.h"

#include <charconv>

#include "formats/json/scanner.h"
#include "gpu/text/encoding.h"

namespace gpusign {

void refuse_member(std::string_view name, std::string_view problem) {
  throw BadObject{'"' + std::string(name) + "\" " + std::string(problem)};
}

std::vector<Member> members_of(std::string_view name, std::string_view value) {
  std::vector<Member> members;
  if (!value.starts_with('{') || !JsonScanner(value, &members).scan_value()) {
    refuse_member(name, "is not an object");
  }
  return members;
}

std::string_view plain_name(const Member& member) {
  return member.field != Field::kOther ? name_of(member.field)
                                       : member.name.substr(1, member.name.size() - 2);
}

const Member* JsonObject::find(std::string_view name) const {
  for (const Member& member : members_) {
    if (plain_name(member) == name) return &member;
  }
  return nullptr;
}

const Member& JsonObject::take(std::string_view name) {
  const Member* member = find(name);
  if (member == nullptr) refuse_member(name, "is missing");
  ++taken_;
  return *member;
}

void JsonObject::take_string(std::string_view name, std::string& out) {
  const Member& member = take(name);
  out.resize(member.value.size());
  const std::optional<size_t> size = decode_value(member, reinterpret_cast<uint8_t*>(out.data()));
  if (!size) {
    refuse_member(name, member.field == Field::kSigB64 ? "is not base64" : "is not a string");
  }
  out.resize(*size);
}

void JsonObject::take_hex(std::string_view name, std::string& out) {
  take_string(name, out);
  const std::optional<size_t> size = decode_hex(out, reinterpret_cast<uint8_t*>(out.data()));
  if (!size) refuse_member(name, "is not hex");
  out.resize(*size);
}

uint64_t JsonObject::take_number(std::string_view name) {
  const std::string_view text = take(name).value;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) {
    refuse_member(name, "is not a whole number below 2^64");
  }
  return number;
}

bool JsonObject::take_flag(std::string_view name) {
  if (!has(name)) return false;
  if (take(name).value != "true") refuse_member(name, "is not true");
  return true;
}

void JsonObject::expect_no_more() const {
  if (taken_ != members_.size()) throw BadObject{"it has a field that does not belong there"};
}

}  // namespace gpusign
