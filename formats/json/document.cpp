#include "formats/json/document.h"

#include <algorithm>

#include "formats/json/fields.h"
#include "formats/json/scanner.h"
#include "formats/json/string.h"

namespace gpusign {
namespace {

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

SecretBytes unquote(std::string_view value) {
  if (!value.starts_with('"')) return {};
  SecretBytes bytes(value.size());
  char* const out = reinterpret_cast<char*>(bytes.data());
  const std::string_view inside = value.substr(1, value.size() - 2);
  bytes.resize(unescape(inside, out, LoneSurrogate::kKeep).value_or(0));
  return bytes;
}

std::optional<Fault> scan_object(std::string_view text, std::vector<Member>& members) {
  if (!text.starts_with('{')) return Fault{Fault::kMalformed, "it is not a JSON object"};
  JsonScanner scanner(text, &members);
  if (!scanner.scan_value()) return scanner.fault();
  if (skip({scanner.position(), text.end()}, " \t\r").empty()) return std::nullopt;
  return Fault{Fault::kMalformed, "other text follows the object"};
}

}  // namespace

JsonDocument::JsonDocument(std::string_view text) : text_(text.begin(), text.end()) {
  // The scanner would end a value at a line that starts with {.
  std::ranges::replace(text_, uint8_t{'\n'}, uint8_t{'\r'});
  record_.fault = scan_object(skip(as_text(text_), " \t\r"), record_.members);
  if (!record_.fault) RepeatFinder().check(record_);
}

std::string_view JsonDocument::operator[](std::string_view name) const {
  const auto found = std::ranges::find_if(record_.members, [name](const Member& member) {
    return member.field == Field::kOther ? as_text(unquote(member.name)) == name
                                         : name_of(member.field) == name;
  });
  return found != record_.members.end() ? found->value : std::string_view();
}

SecretBytes JsonDocument::string(std::string_view name) const { return unquote((*this)[name]); }

bool JsonDocument::has(std::string_view name, std::string_view value) const {
  return as_text(string(name)) == value;
}

std::vector<std::string_view> JsonDocument::elements(std::string_view name) const {
  std::vector<std::string_view> found;
  std::string_view rest = (*this)[name];
  if (!rest.starts_with('[')) return found;
  for (rest.remove_prefix(1); !(rest = skip(rest, " \t\r,]")).empty();) {
    JsonScanner scanner(rest, nullptr);
    if (!scanner.scan_value()) break;
    rest.remove_prefix(found.emplace_back(rest.data(), scanner.position()).size());
  }
  return found;
}

}  // namespace gpusign
