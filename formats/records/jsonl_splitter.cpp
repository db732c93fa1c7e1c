#include "formats/records/jsonl_splitter.h"

#include "formats/asn1/pem.h"
#include "formats/io/source.h"
#include "formats/json/fields.h"
#include "formats/json/scanner.h"
#include "formats/text/unicode.h"
#include "gpu/text/encoding.h"

namespace gpusign {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
// A token that fails this near the end of the text may only be unfinished: \uXXXX is the longest.
constexpr size_t kLongestToken = 6;

Fault malformed(const char* detail) { return {Fault::kMalformed, detail}; }

Fault not_json(std::string_view text) {
  if (text.starts_with(pem::kBegin)) {
    return malformed(
        "this is not JSON but PEM; a key goes after -k, and a certificate to verify-certs");
  }
  if (text.starts_with("eyJ")) {
    return malformed(
        "this is not JSON but a token, which verify reads if the input begins with one");
  }
  return malformed(
      "this is not JSON; a record is an object that starts with {, and there can be no title, "
      "header or comment; sign-files signs ordinary files");
}

// Where a broken value ends, if its brackets and quotes pair up on its first line: in an array at
// the comma or bracket after it, and otherwise at an object that follows directly. Else the end of
// that line or of the text.
size_t end_by_brackets(std::string_view text, bool in_array) {
  size_t depth = 0;
  bool in_string = false;
  bool escaped = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\n') return at;
    if (in_string) {
      in_string = c != '"' || escaped;
      escaped = c == '\\' && !escaped;
      continue;
    }
    if (depth == 0 && !is_json_space(c) && (in_array ? c == ',' || c == ']' : at != 0)) return at;
    in_string = c == '"';
    if (c == '{' || c == '[') ++depth;
    if ((c == '}' || c == ']') && depth != 0) --depth;
  }
  return text.size();
}

constexpr bool is_blank(char c) { return c != '\n' && is_json_space(c); }

// `cat` leaves a byte-order mark wherever a file began.
size_t skip_blanks_and_marks(std::string_view text, size_t offset) {
  while (offset < text.size()) {
    if (is_blank(text[offset])) {
      ++offset;
    } else if (text.substr(offset).starts_with(kUtf8Mark)) {
      offset += kUtf8Mark.size();
    } else {
      break;
    }
  }
  return offset;
}

// Whether the text ends at `offset`, or within a byte-order mark there.
bool may_end_at(std::string_view text, size_t offset) {
  return kUtf8Mark.starts_with(text.substr(offset));
}

// A broken line that ends in a digit may have lost more, and a wrong `id` would mislead.
void drop_unfinished_number(std::vector<Member>& members, std::string_view text) {
  if (members.empty()) return;
  const std::string_view value = members.back().value;
  const std::string_view after = text.substr(value.data() + value.size() - text.data());
  const bool ends_line = after.empty() || after.front() == '\n' || after.front() == '\r';
  if (ends_line && value.back() >= '0' && value.back() <= '9') members.pop_back();
}

JsonlSplitter::Step refuse_oversized(Record& record) {
  record.members.clear();
  record.fault = oversized_record();
  record.fault->detail += ", so the rest of the input is skipped";
  return JsonlSplitter::Step::kOversized;
}

}  // namespace

bool JsonlSplitter::opens_with_object(std::string_view text) {
  const JsonlSplitter splitter(text, JsonlLayout::kStart, false);
  Place at;
  splitter.skip_space(at);
  return text.substr(at.offset).starts_with('{');
}

bool JsonlSplitter::is_broken_line(std::string_view text, JsonlLayout layout) {
  const JsonlSplitter splitter(text, layout, false);
  Place at = splitter.here_;
  if (is_line_by_line(layout) || !splitter.reach_record(at) || at.layout != JsonlLayout::kLines)
    return false;
  if (!text.ends_with('\n')) return false;
  const std::string_view line = text.substr(at.offset, text.find('\n', at.offset) + 1 - at.offset);
  JsonScanner scanner(line, nullptr);
  return scanner.scan_value() || scanner.position() != line.data() + line.size();
}

void JsonlSplitter::skip_space(Place& at) const {
  while (true) {
    at.offset = skip_blanks_and_marks(text_, at.offset);
    if (at.offset == text_.size() || text_[at.offset] != '\n') return;
    ++at.offset;
    ++at.line_feeds;
  }
}

// A record never takes the line feed after it, so the next one's indent is in the same text.
size_t JsonlSplitter::indent_of(size_t start) const {
  size_t first = start;
  while (first > here_.offset && is_blank(text_[first - 1])) --first;
  return start - first;
}

JsonlSplitter::Step JsonlSplitter::step(Record& record, std::vector<Member>* members) {
  record.members.clear();
  record.fault.reset();
  if (here_.layout == JsonlLayout::kMessages) return step_message(record, members);
  if (here_.layout == JsonlLayout::kTokens) return step_token(record);
  Place at = here_;
  const bool reached = reach_record(at);
  record.position = at.line_feeds;
  if (reached && at.offset == text_.size() && at.layout != JsonlLayout::kArray) {
    here_ = at;
    return Step::kNone;
  }
  const bool whole = reached && pass_record(at, record, members);
  if ((whole ? at.offset : text_.size()) - here_.offset > kMaxPendingBytes || at.oversized) {
    return refuse_oversized(record);
  }
  if (!whole) return Step::kNone;
  here_ = at;
  return Step::kRecord;
}

JsonlSplitter::Step JsonlSplitter::step_line(Record& record, std::string_view& line) {
  const std::string_view rest = text_.substr(here_.offset);
  line = rest.substr(0, rest.find('\n'));
  const size_t line_feeds = line.size() < rest.size() ? 1 : 0;
  record.position = here_.line_feeds;
  if (line.size() > kMaxRecordBytes) return refuse_oversized(record);
  if (line_feeds == 0 && (!complete_ || line.empty())) return Step::kNone;
  here_.offset += line.size() + line_feeds;
  here_.line_feeds += line_feeds;
  return Step::kRecord;
}

JsonlSplitter::Step JsonlSplitter::step_message(Record& record, std::vector<Member>* members) {
  std::string_view line;
  const Step found = step_line(record, line);
  if (found == Step::kRecord && members != nullptr) members->push_back(message_member(line));
  return found;
}

JsonlSplitter::Step JsonlSplitter::step_token(Record& record) {
  std::string_view line;
  while (line.empty()) {
    if (const Step found = step_line(record, line); found != Step::kRecord) return found;
    line.remove_prefix(skip_blanks_and_marks(line, 0));
    while (!line.empty() && is_blank(line.back())) line.remove_suffix(1);
  }
  record.token = line;
  return Step::kRecord;
}

bool JsonlSplitter::peek_plain(PlainRecord& record) {
  std::string_view line = text_.substr(here_.offset, PlainRecord::kMaxBytes);
  const auto take = [&line](char expected) {
    const bool found = line.starts_with(expected);
    if (found) line.remove_prefix(1);
    return found;
  };
  record.clear();
  record.position = here_.line_feeds + (take('\n') ? 1 : 0);
  const char* end = here_.layout == JsonlLayout::kLines && take('{') ? record.scan(line) : nullptr;
  if (end == nullptr) return false;
  line = {end, line.end()};
  if (!take('}')) return false;
  take('\r');
  after_plain_ = {static_cast<size_t>(line.data() - text_.data()), record.position, here_.layout};
  return line.starts_with('\n');
}

bool JsonlSplitter::pass_last_line_feed() {
  if (text_.substr(here_.offset) != "\n") return false;
  here_ = {text_.size(), here_.line_feeds + 1, here_.layout};
  return true;
}

// Passes white space, the bracket that opens the top-level array, and empty arrays.
bool JsonlSplitter::reach_record(Place& at) const {
  while (true) {
    skip_space(at);
    if (!complete_ && may_end_at(text_, at.offset)) return false;
    if (at.layout != JsonlLayout::kStart || at.offset == text_.size()) return true;
    if (text_[at.offset] != '[') break;

    Place inside = {at.offset + 1, at.line_feeds, JsonlLayout::kArray};
    skip_space(inside);
    if (!complete_ && may_end_at(text_, inside.offset)) return false;
    const std::string_view rest = text_.substr(inside.offset);
    if (rest.starts_with(']')) {
      at = {inside.offset + 1, inside.line_feeds, JsonlLayout::kStart};
      continue;
    }
    // A first line such as "[INFO] start" or "[1,2]" is one bad record, not the manifest.
    if (!rest.starts_with('{') && inside.line_feeds == at.line_feeds) break;
    at = inside;
    return true;
  }
  at.layout = JsonlLayout::kLines;
  return true;
}

bool JsonlSplitter::pass_record(Place& at, Record& record, std::vector<Member>* members) const {
  const size_t start = at.offset;
  const std::string_view rest = text_.substr(start);
  if (at.layout == JsonlLayout::kArray && (rest.empty() || rest.front() == ']')) {
    record.fault = malformed(rest.empty() ? "the top-level array is never closed"
                                          : "broken JSON: a comma comes before the closing ]");
    at = {start + (rest.empty() ? 0 : 1), at.line_feeds, JsonlLayout::kStart};
    return true;
  }

  JsonScanner scanner(rest, members);
  const bool valid = scanner.scan_value();
  const size_t length = scanner.position() - rest.data();
  const bool object = rest.front() == '{';
  if (length > kMaxRecordBytes) {
    at.oversized = true;
    return false;
  }
  if (!valid) {
    if (!complete_ && rest.size() - length < kLongestToken) return false;
    record.fault = scanner.fault();
    if (!object && record.fault->kind == Fault::kMalformed) record.fault = not_json(rest);
    if (looks_like_utf16(rest)) record.fault = malformed(kUnmarkedUtf16);
    if (members != nullptr) drop_unfinished_number(*members, rest);
    // The line where it broke may be an indented record that a truncated one ran into.
    const size_t line = rest.substr(0, length + 1).rfind('\n');
    return resume(at, start, start + (line == kNowhere ? length : line), *record.fault);
  }

  Place after = {start + length, at.line_feeds + scanner.line_feeds(), at.layout};
  const bool decided = at.layout == JsonlLayout::kArray ? pass_separator(after, record)
                                                        : pass_line_end(after, record);
  if (!decided) return false;
  const bool junk = record.fault.has_value();
  if (!object) record.fault = malformed("a record must be a JSON object, which starts with {");
  if (junk) return resume(at, start, start + length, *record.fault);
  at = after;
  return true;
}

bool JsonlSplitter::pass_line_end(Place& at, Record& record) const {
  at.offset = skip_blanks_and_marks(text_, at.offset);
  if (!complete_ && may_end_at(text_, at.offset)) return false;
  if (at.offset != text_.size() && text_[at.offset] != '\n' && text_[at.offset] != '{') {
    record.fault = malformed("broken JSON: other text follows the record on its line");
  }
  return true;
}

bool JsonlSplitter::pass_separator(Place& at, Record& record) const {
  skip_space(at);
  if (!complete_ && may_end_at(text_, at.offset)) return false;
  if (at.offset == text_.size()) return true;  // The next step reports the missing bracket.
  const char separator = text_[at.offset++];
  if (separator == ']') {
    at.layout = JsonlLayout::kStart;
  } else if (separator != ',') {
    record.fault = malformed("broken JSON: expected a comma or ] after the record");
  }
  return true;
}

// Moves from the start of a broken record, which was sound up to `from`, to its end.
bool JsonlSplitter::resume(Place& at, size_t start, size_t from, Fault& fault) const {
  const bool in_array = at.layout == JsonlLayout::kArray;
  const size_t end = start + end_by_brackets(text_.substr(start), in_array);
  if (end == text_.size() && !complete_) return false;
  const char next = end < text_.size() ? text_[end] : '\n';
  if (in_array ? next != '\n' : next == '{' && text_[start] == '{') {
    at.offset = in_array ? end + 1 : end;
    if (next == ']') at.layout = JsonlLayout::kStart;
    at.oversized = end - start > kMaxRecordBytes;
    return true;
  }
  if (!resume_by_lines(at, start, from)) return false;
  std::string_view skipped = text_.substr(start, at.offset - start);
  skipped = skipped.substr(0, skipped.find_last_not_of(" \t\r\n") + 1);
  if (skipped.find('{', from - start + 1) != kNowhere || skipped.find("\neyJ") != kNowhere) {
    fault.detail += "; " + std::to_string(skipped.size()) +
                    " bytes are skipped, with any other records in them";
  }
  return true;
}

// The end is the first line after `from` that starts with `{` and is indented no deeper, or that
// closes the array.
bool JsonlSplitter::resume_by_lines(Place& at, size_t start, size_t from) const {
  const size_t indent = indent_of(start);
  size_t end = text_.find('\n', from);
  for (; end != kNowhere; end = text_.find('\n', end + 1)) {
    std::string_view line = text_.substr(end + 1);
    if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
    const size_t first = line.substr(0, indent + 1).find_first_not_of(" \t");
    if (first != kNowhere && line[first] == '{') break;
    if (at.layout == JsonlLayout::kArray && line.starts_with(']')) {
      end = line.data() + 1 - text_.data();
      at.layout = JsonlLayout::kStart;
      break;
    }
  }
  if (end == kNowhere && !complete_) return false;
  at.offset = std::min(end, text_.size());
  at.line_feeds += count_line_feeds(text_.substr(start, at.offset - start));
  at.oversized = at.offset - start > kMaxRecordBytes;
  return true;
}

}  // namespace gpusign
