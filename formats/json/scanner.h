// Validates strict JSON (RFC 8259) in one pass, and gives the exact text of each member of a
// record. It builds no tree. It departs from the RFC in one way: a line that starts with `{` is
// never part of the value before it.
#pragma once

#include "formats/json/record.h"

namespace gpusign {

constexpr bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

class JsonScanner {
 public:
  // A record's own members are appended to `members`, unless that is null.
  JsonScanner(std::string_view text, std::vector<Member>* members)
      : at_(text.data()), end_(text.data() + text.size()), members_(members) {}

  // Scans one value at the start of the text.
  bool scan_value() { return value(0); }
  // The same, for the value of a record's member.
  bool scan_member_value() { return value(1); }
  // Scans the whole text, as an object without its braces.
  bool scan_members();

  // Where the scan stopped: after the value, or at the token that failed.
  [[nodiscard]] const char* position() const { return at_; }
  [[nodiscard]] uint64_t line_feeds() const { return line_feeds_; }
  // Why a scan failed.
  [[nodiscard]] const Fault& fault() const { return fault_; }

 private:
  // `depth` counts the arrays and objects that are open, and bounds the recursion.
  bool value(int depth);
  bool container(int depth, char closer);
  bool member(int depth);
  bool string();
  bool rest_of_string();
  bool number();
  bool digits();
  bool word(std::string_view spelling);

  bool reach_token();
  bool skip_space();
  bool take(char expected);
  // Records the fault, and returns false. At the end of the text, it is always "cut short".
  bool fail(Fault fault);
  bool broken(std::string_view why);

  const char* at_;
  const char* end_;
  std::vector<Member>* members_;
  size_t fields_ = 0;
  uint64_t line_feeds_ = 0;
  Fault fault_;
};

}  // namespace gpusign
