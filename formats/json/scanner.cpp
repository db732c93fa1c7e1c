#include "formats/json/scanner.h"

#include "formats/json/fields.h"
#include "formats/json/string.h"

namespace gpusign {
namespace {

constexpr std::string_view kCutShort = "the record is cut short";
constexpr std::string_view kNoValue = "expected a value";
constexpr std::string_view kNoComma = "expected a comma or a closing bracket";

}  // namespace

[[gnu::cold]] bool JsonScanner::broken(std::string_view why) {
  fault_ = {Fault::kMalformed, std::string("broken JSON: ").append(at_ == end_ ? kCutShort : why)};
  return false;
}

[[gnu::cold]] bool JsonScanner::fail(Fault fault) {
  fault_ = std::move(fault);
  return at_ == end_ && broken(kCutShort);
}

bool JsonScanner::take(char expected) {
  if (at_ == end_ || *at_ != expected) return false;
  ++at_;
  return true;
}

// Skips white space. Fails if the text ends or the next record starts.
[[gnu::always_inline]] inline bool JsonScanner::reach_token() {
  return (at_ != end_ && *at_ > ' ') || skip_space();
}

bool JsonScanner::skip_space() {
  for (; at_ != end_; ++at_) {
    if (!is_json_space(*at_)) return true;
    if (*at_ != '\n') continue;
    if (end_ - at_ > 1 && at_[1] == '{') break;
    ++line_feeds_;
  }
  return broken(kCutShort);
}

[[gnu::always_inline]] inline bool JsonScanner::string() {
  at_ = skip_plain(at_ + 1, end_);
  return take('"') || rest_of_string();
}

// From a character that is not plain.
bool JsonScanner::rest_of_string() {
  do {
    if (at_ == end_ || *at_ == '\n' || *at_ == '\r') return broken(kCutShort);
    const bool escape = *at_ == '\\';
    const size_t length = escape ? escape_length(at_, end_) : utf8_size({at_, end_});
    if (length == 0) {
      return broken(escape ? "a string has an unknown escape" : "a string is not UTF-8");
    }
    if (length == 1) return broken("a string has an unescaped control character");
    at_ = skip_plain(at_ + length, end_);
  } while (!take('"'));
  return true;
}

bool JsonScanner::digits() {
  const char* first = at_;
  at_ = std::find_if_not(at_, end_, [](char c) { return is_digit(c); });
  return at_ != first || broken("a number lacks a digit");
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
  if (!std::string_view(at_, end_).starts_with(spelling)) return broken(kNoValue);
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
    default: return *at_ == '-' || is_digit(*at_) ? number() : broken(kNoValue);
  }
}

bool JsonScanner::member(int depth) {
  if (!reach_token()) return false;
  const char* name = at_;
  if (*at_ != '"') return broken("expected a field name in double quotes");
  if (!string()) return false;
  const char* name_end = at_;
  if (!reach_token()) return false;
  if (!take(':')) return broken("expected a colon after a field name");
  if (!reach_token()) return false;
  const char* first = at_;
  if (!(*at_ == '"' ? string() : value(depth))) return false;
  if (depth != 1) return true;
  if (members_ != nullptr) {
    Member& added = members_->emplace_back();
    added.value = {first, at_};
    classify({name, name_end}, added);
  }
  return ++fields_ <= kMaxRecordFields || fail(overfull_record());
}

bool JsonScanner::container(int depth, char closer) {
  static_assert(kMaxRecordDepth == 64);
  if (depth > kMaxRecordDepth) {
    return fail({Fault::kTooLarge, "the record is nested deeper than the limit of 64 levels"});
  }
  ++at_;
  if (!reach_token()) return false;
  if (take(closer)) return true;
  do {
    const bool scanned = closer == '}' ? member(depth) : value(depth);
    if (!scanned || !reach_token()) return false;
  } while (take(','));
  return take(closer) || broken(kNoComma);
}

bool JsonScanner::scan_members() {
  if (at_ == end_) return true;
  do {
    if (!member(1)) return false;
  } while (take(','));
  return at_ == end_ || broken(kNoComma);
}

}  // namespace gpusign
