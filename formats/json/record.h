// A record is a list of members, whether it came from JSONL or from an archive.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/io/fault.h"

namespace gpusign {

inline constexpr size_t kMaxRecordBytes = size_t{64} << 20;
inline constexpr int kMaxRecordDepth = 64;
inline constexpr size_t kMaxRecordFields = 100000;  // Each takes 40 bytes, however short its text.

enum class Field : uint8_t {
  kOther,
  kId,
  kMsg,
  kMsgHex,
  kMsgB64,
  kFile,
  kKey,
  kAlg,
  kPkHex,
  kPkB64,
  kSkHex,
  kSkB64,
  kCtx,
  kCtxHex,
  kSigB64,
  kSigHex,
  kError,
  kReason,
};
inline constexpr size_t kFields = static_cast<size_t>(Field::kReason) + 1;

// A field's name; empty for kOther.
std::string_view name_of(Field field);

struct Member {
  Field field = Field::kOther;
  // Whether `value` is the bytes themselves, which a writer spells as the field requires.
  bool decoded = false;
  std::string_view name;   // JSON text as written, quotes included; empty for the field's own name.
  std::string_view value;  // JSON text as written, unless decoded.

  // Table exporters write null for an empty cell, so it counts as absent.
  [[nodiscard]] bool is_null() const { return !decoded && value == "null"; }
};

// The bytes that a string member stands for: text unescaped, hex and base64 decoded, according to
// its field. `out` has room for value.size() bytes. Nothing if it is no such string.
std::optional<size_t> decode_value(const Member& member, uint8_t* out);
// The same bytes where they lie, if they need no decoding.
std::optional<std::string_view> plain_text(const Member& member);

// Whether these members, as one line of JSONL, are within the limits on bytes and fields. A record
// that was read may outgrow them when a signature is added.
bool fits_record_limit(std::span<const Member> members);

// A message as `msg`; or as `msg_b64` if it is not UTF-8, or its escapes would pass the limit.
Member message_member(std::string_view message);

struct Record {
  // The members. With a fault, those that could be read: all, if a field is merely repeated.
  std::vector<Member> members;
  std::optional<Fault> fault;
  // Where it starts, from 0 at the start of its chunk: a line in JSONL, a record in an archive.
  uint64_t position = 0;
  std::string_view token;  // A line of an input of tokens, in place of members.
};

}  // namespace gpusign
