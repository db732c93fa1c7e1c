// The names of the known fields, and a perfect hash that finds them.
#pragma once

#include <algorithm>
#include <array>

#include "formats/json/record.h"

namespace gpusign {

// In the order of Field.
inline constexpr std::array<std::string_view, kFields> kFieldNames = {
    "",       "id",     "msg",    "msg_hex", "msg_b64", "file",    "key",     "alg",   "pk_hex",
    "pk_b64", "sk_hex", "sk_b64", "ctx",     "ctx_hex", "sig_b64", "sig_hex", "error", "reason"};

inline constexpr size_t kLongestFieldName = 7;

// A short name and its closing quote, as the low bytes of a word.
constexpr uint64_t name_word(std::string_view name) {
  uint64_t word = '"';
  for (size_t i = name.size(); i-- > 0;) word = word << 8 | static_cast<uint8_t>(name[i]);
  return word;
}

constexpr size_t name_slot(uint64_t word) { return word * 0x9e3779bf7f4a7c1b >> 58; }

struct NameSlot {
  uint64_t word = 0;
  Field field = Field::kOther;
};

inline constexpr auto kNameSlots = [] {
  std::array<NameSlot, 64> slots{};
  for (size_t i = 1; i < kFields; ++i) {
    const uint64_t word = name_word(kFieldNames[i]);
    slots[name_slot(word)] = {word, static_cast<Field>(i)};
  }
  return slots;
}();
static_assert(std::ranges::count(kNameSlots, 0, &NameSlot::word) == 64 - (kFields - 1));

inline Field field_of_word(uint64_t word) {
  const NameSlot& slot = kNameSlots[name_slot(word)];
  return slot.word == word ? slot.field : Field::kOther;
}

// The field of a name that has no quotes or escapes.
inline Field field_named(std::string_view name) {
  return name.size() <= kLongestFieldName ? field_of_word(name_word(name)) : Field::kOther;
}

}  // namespace gpusign
