// Readers for the small fields that certificates, CRLs and their extensions share.
#pragma once

#include "formats/asn1/der.h"

namespace gpusign::x509 {

// A reader of signed fields. Some issuers write a length in more bytes than it needs; that has one
// meaning, and the signature covers it.
inline der::Reader fields_of(Bytes content) { return der::Reader(content, der::Lengths::kAny); }

// The content of the one value that `encoded` holds.
inline Bytes unwrap(Bytes encoded, uint8_t tag) {
  der::Reader reader = fields_of(encoded);
  const Bytes content = reader.read(tag);
  reader.expect_end();
  return content;
}

// A reader of the one SEQUENCE that `encoded` holds.
inline der::Reader sequence_in(Bytes encoded) { return fields_of(unwrap(encoded, der::kSequence)); }

// Reads a BOOLEAN that is false by default. Issuers also write that false, and true as 1.
inline bool read_flag(der::Reader& reader, uint8_t tag = der::kBoolean) {
  const std::optional<Bytes> flag = reader.read_optional(tag);
  if (flag && flag->size() != 1) throw der::Error("a boolean is malformed");
  return flag && flag->front() != 0;
}

// A count that sets no limit.
inline constexpr uint32_t kUnlimited = UINT32_MAX;

// Reads an INTEGER that is not negative. One too large for the result gives kUnlimited.
inline uint32_t read_count(der::Reader& reader, uint8_t tag = der::kInteger) {
  const Bytes digits = reader.read_integer(tag);
  if (digits.front() >= 0x80) throw der::Error("a count is negative");
  if (digits.size() > sizeof(uint32_t)) return kUnlimited;
  uint32_t count = 0;
  for (const uint8_t digit : digits) count = count << 8 | digit;
  return count;
}

// The first 16 named bits of a BIT STRING's content. Bit 0 is the highest.
inline uint16_t named_bits(Bytes content) {
  if (content.empty() || content.front() > 7) throw der::Error("a bit string is malformed");
  const auto byte = [&](size_t at) {
    const int unused = at + 1 == content.size() ? content.front() : 0;
    return at < content.size() ? content[at] >> unused << unused : 0;
  };
  return static_cast<uint16_t>(byte(1) << 8 | byte(2));
}

}  // namespace gpusign::x509
