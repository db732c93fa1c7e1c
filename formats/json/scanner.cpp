#include "formats/json/scanner.h"

#include "formats/json/fields.h"
#include "formats/json/string.h"

namespace gpusign {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

Fault broken(std::string_view why) {
  return {Fault::kMalformed, std::string("broken JSON: ").append(why)};
}

}  // namespace

bool JsonScanner::fail(Problem problem) {
  problem_ = at_ == end_ ? Problem::kCutShort : problem;
  return false;
}

bool JsonScanner::take(char expected) {
  if (at_ == end_ || *at_ != expected) return false;
  ++at_;
  return true;
}

// Skips white space. Fails if the text ends or the next record starts.
inline bool JsonScanner::reach_token() {
  for (; at_ != end_; ++at_) {
    if (!is_json_space(*at_)) return true;
    if (*at_ != '\n') continue;
    if (end_ - at_ > 1 && at_[1] == '{') break;
    ++line_feeds_;
  }
  return fail(Problem::kCutShort);
}

bool JsonScanner::string() {
  ++at_;
  while (true) {
    at_ = skip_plain(at_, end_);
    if (take('"')) return true;
    if (at_ == end_ || *at_ == '\n') return fail(Problem::kCutShort);
    const bool escape = *at_ == '\\';
    const size_t length = escape ? escape_length(at_, end_) : utf8_length(at_, end_);
    if (length == 0) return fail(escape ? Problem::kEscape : Problem::kNotUtf8);
    if (length == 1) return fail(*at_ == '\r' ? Problem::kCutShort : Problem::kControl);
    at_ += length;
  }
}

bool JsonScanner::digits() {
  const char* first = at_;
  at_ = std::find_if_not(at_, end_, [](char c) { return is_digit(c); });
  return at_ != first || fail(Problem::kNumber);
}

bool JsonScanner::number() {
  take('-');
  if (!take('0') && !digits()) return false;
  if (take('.') && !digits()) return false;
  if (!take('e') && !take('E')) return true;
  if (!take('+')) take('-');
  return digits();
}

bool JsonScanner::word(std::string_view spelling) {
  if (!std::string_view(at_, end_).starts_with(spelling)) return fail(Problem::kNoValue);
  at_ += spelling.size();
  return true;
}

bool JsonScanner::value(int depth) {
  if (!reach_token()) return false;
  switch (*at_) {
    case '"': return string();
    case '{': return container(depth + 1, '}');
    case '[': return container(depth + 1, ']');
    case 't': return word("true");
    case 'f': return word("false");
    case 'n': return word("null");
    default: return *at_ == '-' || is_digit(*at_) ? number() : fail(Problem::kNoValue);
  }
}

bool JsonScanner::member(int depth) {
  if (!reach_token()) return false;
  const char* name = at_;
  if (*at_ != '"') return fail(Problem::kNoName);
  if (!string()) return false;
  const char* name_end = at_;
  if (!reach_token()) return false;
  if (!take(':')) return fail(Problem::kNoColon);
  if (!reach_token()) return false;
  const char* first = at_;
  if (!value(depth)) return false;
  if (depth != 1) return true;
  if (members_ != nullptr) members_->push_back(classify({name, name_end}, {first, at_}));
  return ++fields_ <= kMaxRecordFields || fail(Problem::kTooWide);
}

bool JsonScanner::container(int depth, char closer) {
  if (depth > kMaxRecordDepth) return fail(Problem::kTooDeep);
  ++at_;
  if (!reach_token()) return false;
  if (take(closer)) return true;
  do {
    const bool scanned = closer == '}' ? member(depth) : value(depth);
    if (!scanned || !reach_token()) return false;
  } while (take(','));
  return take(closer) || fail(Problem::kNoComma);
}

bool JsonScanner::scan_members() {
  if (at_ == end_) return true;
  do {
    if (!member(1)) return false;
  } while (take(','));
  return at_ == end_ || fail(Problem::kNoComma);
}

Fault JsonScanner::fault() const {
  static_assert(kMaxRecordDepth == 64);
  switch (problem_) {
    case Problem::kCutShort: break;
    case Problem::kTooDeep:
      return {Fault::kTooLarge, "the record is nested deeper than the limit of 64 levels"};
    case Problem::kTooWide: return overfull_record();
    case Problem::kNoValue: return broken("expected a value");
    case Problem::kNoName: return broken("expected a field name in double quotes");
    case Problem::kNoColon: return broken("expected a colon after a field name");
    case Problem::kNoComma: return broken("expected a comma or a closing bracket");
    case Problem::kNumber: return broken("a number lacks a digit");
    case Problem::kEscape: return broken("a string has an unknown escape");
    case Problem::kControl: return broken("a string has an unescaped control character");
    case Problem::kNotUtf8: return broken("a string is not UTF-8");
  }
  return broken("the record is cut short");
}

}  // namespace gpusign
