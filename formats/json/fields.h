// What the readers and writers know about a record's fields.
#pragma once

#include "formats/io/buffer.h"
#include "formats/json/record.h"

namespace gpusign {

// How a field's string stands for bytes.
enum class Spelling : uint8_t { kText, kHex, kBase64 };

constexpr Spelling spelling_of(Field field) {
  switch (field) {
    case Field::kMsgHex:
    case Field::kPkHex:
    case Field::kSkHex:
    case Field::kCtxHex:
    case Field::kSigHex: return Spelling::kHex;
    case Field::kMsgB64:
    case Field::kPkB64:
    case Field::kSkB64:
    case Field::kSigB64: return Spelling::kBase64;
    default: return Spelling::kText;
  }
}

// Gives a new member its field and name, from a valid JSON name with its quotes.
void classify(std::string_view name, Member& member);

Fault oversized_record();
Fault overfull_record();

// Finds a name that a record has twice, however it is escaped, in O(n log n).
class RepeatFinder {
 public:
  // Gives the record a fault if a name is repeated.
  void check(Record& record);

 private:
  bool repeats_other(std::span<const Member> members, size_t name_bytes);

  Buffer unescaped_;
  std::vector<std::string_view> names_;
};

}  // namespace gpusign
