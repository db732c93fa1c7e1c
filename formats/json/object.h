// Reads an object of one of gpusign's own formats, in which every member must be accounted for.
#pragma once

#include "formats/json/record.h"

namespace gpusign {

struct BadObject {
  std::string detail;  // A clause with no file or line.
  bool newer_version = false;
};

// Throws BadObject, as everything in this file does on bad input.
[[noreturn]] void refuse_member(std::string_view name, std::string_view problem);

// The members of `value`, which is valid JSON. `name` is its own name, for the error.
std::vector<Member> members_of(std::string_view name, std::string_view value);

// A member's name without its quotes.
std::string_view plain_name(const Member& member);

// An object whose members are taken by name, each at most once.
class JsonObject {
 public:
  explicit JsonObject(std::span<const Member> members) : members_(members) {}

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }

  const Member& take(std::string_view name);
  void take_string(std::string_view name, std::string& out);
  void take_hex(std::string_view name, std::string& out);
  uint64_t take_number(std::string_view name);
  // Whether the member is present. Its value must then be `true`.
  bool take_flag(std::string_view name);

  void expect_no_more() const;

 private:
  [[nodiscard]] const Member* find(std::string_view name) const;

  std::span<const Member> members_;
  size_t taken_ = 0;
};

}  // namespace gpusign
