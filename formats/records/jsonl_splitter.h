// Finds the records in JSONL text. Cutting and parsing both use it, so they agree on every border.
#pragma once

#include "formats/json/plain_record.h"

namespace gpusign {

// The splitter's state between records: all that it needs to know of the text so far.
enum class JsonlLayout : uint8_t {
  kStart,     // Nothing but whole arrays so far.
  kLines,     // For good: "\n{" is now a border, whatever surrounds it.
  kArray,     // Inside the top-level array, where an element must follow.
  kMessages,  // Not JSON: each line's bytes are the message of a record.
  kTokens,    // Not JSON: each line that is not blank is a token.
};

// Whether every line feed is a border.
constexpr bool is_line_by_line(JsonlLayout layout) {
  return layout == JsonlLayout::kMessages || layout == JsonlLayout::kTokens;
}

class JsonlSplitter {
 public:
  enum class Step : uint8_t {
    kRecord,
    kNone,       // The text has no further whole record.
    kOversized,  // The record has a fault and a position, and nothing after it can be read.
  };

  JsonlSplitter() = default;
  // The text is `complete` if nothing follows that could be part of one of its records. Lines count
  // on from `line_feeds`.
  JsonlSplitter(std::string_view text, JsonlLayout layout, bool complete, uint64_t line_feeds = 0)
      : text_(text), here_{0, line_feeds, layout}, complete_(complete) {}

  // Repeated fields are left for the caller to find.
  Step next(Record& record) { return step(record, &record.members); }
  // Passes a record as next() would, but keeps no members and so needs no memory.
  Step skip(Record& record) { return step(record, nullptr); }

  // Looks at the next record, if it is plain and has a line to itself; pass_plain() then passes it.
  bool peek_plain(PlainRecord& record);
  void pass_plain() { here_ = after_plain_; }
  // Passes a line feed, if that is all that is left.
  bool pass_last_line_feed();

  // Where the last record ended.
  [[nodiscard]] size_t offset() const { return here_.offset; }
  [[nodiscard]] uint64_t line_feeds() const { return here_.line_feeds; }
  [[nodiscard]] JsonlLayout layout() const { return here_.layout; }

  // Whether the first token of `text` shows that its layout is kLines.
  static bool opens_with_object(std::string_view text);

  // Whether `text`, which has no whole record, is whole lines of which the first can begin none.
  static bool is_broken_line(std::string_view text, JsonlLayout layout);

  // The most text that one record and the white space around it may take.
  static constexpr size_t kMaxPendingBytes = kMaxRecordBytes + (size_t{64} << 10);

 private:
  struct Place {
    size_t offset = 0;
    uint64_t line_feeds = 0;
    JsonlLayout layout = JsonlLayout::kStart;
    bool oversized = false;  // The record before this place is.
  };

  // The functions that return bool move `at` on, or return false if that depends on unread text.
  Step step(Record& record, std::vector<Member>* members);
  Step step_line(Record& record, std::string_view& line);
  Step step_message(Record& record, std::vector<Member>* members);
  Step step_token(Record& record);
  bool reach_record(Place& at) const;
  bool pass_record(Place& at, Record& record, std::vector<Member>* members) const;
  bool pass_line_end(Place& at, Record& record) const;
  bool pass_separator(Place& at, Record& record) const;
  bool resume(Place& at, size_t start, size_t from, Fault& fault) const;
  bool resume_by_lines(Place& at, size_t start, size_t from) const;

  void skip_space(Place& at) const;
  [[nodiscard]] size_t indent_of(size_t start) const;

  std::string_view text_;
  Place here_;
  Place after_plain_;
  bool complete_ = true;
};

}  // namespace gpusign
