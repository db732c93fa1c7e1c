// The part of DER (X.690) that key files and certificates use: one-byte tags, definite lengths.
#pragma once

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>

#include "formats/encoding.h"
#include "gpu/secret.h"

namespace gpusign::der {

inline constexpr uint8_t kInteger = 0x02;
inline constexpr uint8_t kBitString = 0x03;
inline constexpr uint8_t kOctetString = 0x04;
inline constexpr uint8_t kNull = 0x05;
inline constexpr uint8_t kOid = 0x06;
inline constexpr uint8_t kSequence = 0x30;

// The message never quotes the input, which may be secret.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A cursor over consecutive values. What it returns points into its input. Anything but the one
// DER encoding of a value throws Error.
class Reader {
 public:
  explicit Reader(Bytes input) : rest_(input) {}

  [[nodiscard]] bool next_is(uint8_t tag) const { return !rest_.empty() && rest_.front() == tag; }

  // The content of the next value, which must have this tag.
  Bytes read(uint8_t tag);
  std::optional<Bytes> read_optional(uint8_t tag);
  Reader read_sequence() { return Reader(read(kSequence)); }
  // In dotted form. Arcs may be of any size, as those under 2.25 are UUIDs.
  std::string read_oid();
  // A bit string of whole bytes, without its count of unused bits.
  Bytes read_bits(uint8_t tag = kBitString);

  void expect_end() const;

 private:
  size_t read_length();
  Bytes take(size_t count);

  Bytes rest_;
};

// One value whose content is `parts` end to end. Private keys are built this way, so it is wiped.
SecretBytes encode(uint8_t tag, std::initializer_list<Bytes> parts);
SecretBytes encode_bits(Bytes bytes);
// `dotted` is well formed, with at least two arcs.
SecretBytes encode_oid(std::string_view dotted);

}  // namespace gpusign::der
