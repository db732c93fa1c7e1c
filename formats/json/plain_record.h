// The fast path's view of a record. A record is plain if it is on one line of at most 1 MiB, has no
// white space but one space before a name or a value, has no escape in a name, and has no fault.
// Nothing here makes an error: whatever is not plain is left to JsonScanner.
#pragma once

#include <array>
#include <bit>

#include "formats/json/record.h"
#include "gpu/text/blocks.h"

namespace gpusign {

// A set of fields, with a bit for each.
using FieldSet = uint32_t;
constexpr FieldSet set_of(std::same_as<Field> auto... fields) {
  return ((FieldSet{1} << static_cast<int>(fields)) | ...);
}

class PlainRecord {
 public:
  static constexpr size_t kMaxBytes = size_t{1} << 20;

  void clear() { named_ = present_ = verbatim_ = binary_ = others_ = 0; }

  // Adds the members at the start of `text`, which has no opening brace. Returns where the last one
  // ends, or null if they are not plain.
  const char* scan(std::string_view text);
  // Adds a member whose value is its bytes, as in an archive's column. False if it is repeated.
  bool add_binary(Field field, std::string_view bytes);
  // Adds another record's members, none of which is kOther. False if one is repeated.
  bool add_all(const PlainRecord& other);

  // The known fields that it has. A null counts as absent, except as an `id`.
  [[nodiscard]] FieldSet fields() const { return present_; }
  [[nodiscard]] bool has(Field field) const { return (present_ & set_of(field)) != 0; }
  [[nodiscard]] Member member(Field field) const {
    return {field, (binary_ & set_of(field)) != 0, {}, values_[static_cast<size_t>(field)]};
  }
  // The characters of a string that is printable ASCII with no escape, or else binary bytes.
  [[nodiscard]] std::optional<std::string_view> verbatim(Field field) const {
    const std::string_view value = values_[static_cast<size_t>(field)];
    if ((verbatim_ & set_of(field)) != 0)
      return std::string_view(value.begin() + 1, value.end() - 1);
    return (binary_ & set_of(field)) != 0 ? std::optional(value) : std::nullopt;
  }
  // The names of its other members, without quotes.
  [[nodiscard]] std::span<const std::string_view> other_names() const {
    return {other_names_.data(), others_};
  }
  [[nodiscard]] size_t member_count() const { return std::popcount(named_) + others_; }

  uint64_t position = 0;  // As in Record.

 private:
  bool add(Field field, std::string_view value, bool is_verbatim);
  bool add_other(std::string_view name);

  size_t (*count_plain_)(std::string_view) = text_blocks().count_plain;
  FieldSet named_ = 0;  // Null or not.
  FieldSet present_ = 0;
  FieldSet verbatim_ = 0;
  FieldSet binary_ = 0;
  uint32_t others_ = 0;
  std::array<std::string_view, kFields> values_;
  std::array<std::string_view, 64> other_names_;  // Bounds the quadratic search for a repeated one.
};

}  // namespace gpusign
