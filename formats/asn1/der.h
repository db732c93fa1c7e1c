// The part of DER (X.690) that key files and certificates use: one-byte tags, definite lengths.
#pragma once

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>

#include "gpu/base/secret.h"
#include "gpu/text/encoding.h"

namespace gpusign::der {

inline constexpr uint8_t kBoolean = 0x01;
inline constexpr uint8_t kInteger = 0x02;
inline constexpr uint8_t kBitString = 0x03;
inline constexpr uint8_t kOctetString = 0x04;
inline constexpr uint8_t kNull = 0x05;
inline constexpr uint8_t kOid = 0x06;
inline constexpr uint8_t kEnumerated = 0x0a;
inline constexpr uint8_t kSequence = 0x30;
inline constexpr uint8_t kSet = 0x31;
// Context-specific tags, to which their number is added.
inline constexpr uint8_t kPrimitive = 0x80;
inline constexpr uint8_t kConstructed = 0xa0;

inline constexpr size_t kMaxHeaderBytes = 6;  // A tag and a length.

// Malformed DER. The message never quotes the input, which may be secret.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Value {
  uint8_t tag = 0;
  Bytes content;
  Bytes whole;  // With its tag and length.
};

// Whether a length must be in its shortest form, as in DER, or may have more bytes, as in BER.
enum class Lengths : uint8_t { kShortest, kAny };

// A cursor over consecutive values. What it returns points into its input. Apart from `lengths`,
// anything but the one DER encoding of a value throws Error.
class Reader {
 public:
  explicit Reader(Bytes input, Lengths lengths = Lengths::kShortest)
      : rest_(input), lengths_(lengths) {}

  [[nodiscard]] bool next_is(uint8_t tag) const { return !rest_.empty() && rest_.front() == tag; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  // The size of the whole next value, of which only the tag and length need be there.
  [[nodiscard]] size_t next_size() const;

  Value read_any();
  Value read_value(uint8_t tag) {
    const Bytes from = rest_;
    const Bytes content = read(tag);
    return {tag, content, from.first(from.size() - rest_.size())};
  }
  // The content of the next value, which must have this tag.
  Bytes read(uint8_t tag) {
    if (take(1).front() != tag) refuse("a field has the wrong type");
    return take(read_length());
  }
  std::optional<Bytes> read_optional(uint8_t tag) {
    return next_is(tag) ? std::optional(read(tag)) : std::nullopt;
  }
  Reader read_sequence() { return Reader(read(kSequence), lengths_); }
  std::string read_oid();  // In dotted form.
  Bytes read_encoded_oid();
  // An INTEGER's content: two's complement, highest byte first.
  Bytes read_integer(uint8_t tag = kInteger);
  // A bit string of whole bytes, without its count of unused bits.
  Bytes read_bits(uint8_t tag = kBitString);

  void expect_end() const {
    if (!rest_.empty()) refuse("there are bytes after its end");
  }

 private:
  [[noreturn]] static void refuse(const char* why);

  size_t read_length() {
    const uint8_t first = take(1).front();
    return first < 0x80 ? first : read_long_length(first - 0x80);
  }
  size_t read_long_length(size_t count);

  Bytes take(size_t count) {
    if (count > rest_.size()) refuse("it is cut short");
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  Bytes rest_;
  Lengths lengths_;
};

// The dotted form of what read_encoded_oid() gave. An arc may be a UUID, as under 2.25.
std::string dotted_oid(Bytes content);

// One value whose content is `parts` end to end. Private keys are built this way, so it is wiped.
SecretBytes encode(uint8_t tag, std::initializer_list<Bytes> parts);
SecretBytes encode_bits(Bytes bytes);
// An OBJECT IDENTIFIER. `dotted` is well formed, with at least two arcs.
SecretBytes encode_oid(std::string_view dotted);

}  // namespace gpusign::der
