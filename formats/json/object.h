// Reads an object of one of gpusign's own formats, in which every member must be accounted for.
#pragma once

#include "formats/json/record.h"

namespace gpusign {

struct BadObject {
  std::string detail;  // A clause with no file or line.
  bool newer_version = false;
};

// Throws BadObject, as all else here does for what it cannot take.
[[noreturn]] void refuse_member(std::string_view name, std::string_view problem);

// Of `value`, which is valid JSON and belongs to the member `name`.
std::vector<Member> members_of(std::string_view name, std::string_view value);

// Without its quotes.
std::string_view plain_name(const Member& member);

// Each member is taken at most once.
class JsonObject {
 public:
  explicit JsonObject(std::span<const Member> members) : members_(members) {}

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }

  const Member& take(std::string_view name);
  void take_string(std::string_view name, std::string& out);
  void take_hex(std::string_view name, std::string& out);
  uint64_t take_number(std::string_view name);
  // It is `true` or absent.
  bool take_flag(std::string_view name);

  void expect_no_more() const;

 private:
  [[nodiscard]] const Member* find(std::string_view name) const;

  std::span<const Member> members_;
  size_t taken_ = 0;
};

}  // namespace gpusign
