#include "formats/json/plain_record.h"

#include "formats/json/field_names.h"
#include "formats/json/scanner.h"
#include "formats/json/string.h"

namespace gpusign {
namespace {

bool take_character(char expected, const char*& at, const char* end) {
  const bool found = at != end && *at == expected;
  if (found) ++at;
  return found;
}

// Passes a known field's name and closing quote, if they lie in the next eight bytes.
Field take_known_name(const char*& at, const char* end) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  if (end - at < 8) return Field::kOther;
  const auto word = load_unaligned<uint64_t>(at);
  // The lowest bit set is the top one of the first byte that is a quote.
  const uint64_t differences = word ^ '"' * kOnes;
  const uint64_t quotes = (differences - kOnes) & ~differences & 0x80 * kOnes;
  const Field field = field_of_word(word & (quotes ^ (quotes - 1)));
  if (field != Field::kOther) at += std::countr_zero(quotes) / 8 + 1;
  return field;
}

// The end of a value that is no verbatim string, or null.
const char* scan_other_value(const char* at, const char* end) {
  // A whole number, as most ids are.
  const char* digits_end = std::find_if_not(at, end, [](char c) { return is_digit(c); });
  if (digits_end != at && *at != '0' && (digits_end == end || *digits_end == ','))
    return digits_end;
  if (at == end || is_json_space(*at)) return nullptr;
  JsonScanner scanner({at, end}, nullptr);
  return scanner.scan_member_value() && scanner.line_feeds() == 0 ? scanner.position() : nullptr;
}

}  // namespace

const char* PlainRecord::scan(std::string_view text) {
  const char* at = text.begin();
  const char* const end = text.end();
  const auto take = [&](char expected) { return take_character(expected, at, end); };
  do {
    take(' ');
    if (!take('"')) return nullptr;
    Field field = take_known_name(at, end);
    if (field == Field::kOther) {
      const std::string_view name(at, skip_plain(at, end));
      at = name.end();
      field = field_named(name);
      if (!take('"') || (field == Field::kOther && !add_other(name))) return nullptr;
    }
    if (!take(':')) return nullptr;
    take(' ');

    const char* const first = at;
    bool is_verbatim = take('"');
    if (is_verbatim) {
      at += count_plain_({at, end});
      if (at != end && *at != '"') at = skip_plain(at, end);
      is_verbatim = take('"');
    }
    if (!is_verbatim) at = scan_other_value(first, end);
    if (at == nullptr) return nullptr;
    if (field != Field::kOther && !add(field, {first, at}, is_verbatim)) return nullptr;
  } while (take(','));
  return at;
}

bool PlainRecord::add(Field field, std::string_view value, bool is_verbatim) {
  const FieldSet own = set_of(field);
  if ((named_ & own) != 0) return false;
  named_ |= own;
  if (value.front() != 'n' || field == Field::kId) present_ |= own;
  if (is_verbatim) verbatim_ |= own;
  values_[static_cast<size_t>(field)] = value;
  return true;
}

bool PlainRecord::add_other(std::string_view name) {
  if (others_ == other_names_.size() || std::ranges::count(other_names(), name) != 0) return false;
  other_names_[others_++] = name;
  return true;
}

bool PlainRecord::add_binary(Field field, std::string_view bytes) {
  const FieldSet own = set_of(field);
  if ((named_ & own) != 0) return false;
  named_ |= own;
  present_ |= own;
  binary_ |= own;
  values_[static_cast<size_t>(field)] = bytes;
  return true;
}

bool PlainRecord::add_all(const PlainRecord& other) {
  if ((named_ & other.named_) != 0) return false;
  named_ |= other.named_;
  present_ |= other.present_;
  verbatim_ |= other.verbatim_;
  for (FieldSet rest = other.present_; rest != 0; rest &= rest - 1) {
    values_[std::countr_zero(rest)] = other.values_[std::countr_zero(rest)];
  }
  return true;
}

}  // namespace gpusign
