#include "formats/asn1/der.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace gpusign::der {
namespace {

constexpr uint8_t kMore = 0x80;  // Marks a long length, and an arc that goes on.
constexpr size_t kMaxLengthBytes = 4;
constexpr size_t kMaxOidBytes = 64;  // Bounds the quadratic change of base.

// A natural number of any size, lowest digit first. Zero has no digits.
template <unsigned kBase>
struct Digits {
  void multiply_add(unsigned factor, unsigned carry) {
    for (uint8_t& digit : digits) {
      carry += digit * factor;
      digit = static_cast<uint8_t>(carry % kBase);
      carry /= kBase;
    }
    for (; carry != 0; carry /= kBase) digits.push_back(static_cast<uint8_t>(carry % kBase));
  }
  std::vector<uint8_t> digits;
};

void append_arc(std::string& dotted, const Digits<10>& arc) {
  dotted += arc.digits.empty() ? ".0" : ".";
  for (size_t i = arc.digits.size(); i-- > 0;) dotted += static_cast<char>('0' + arc.digits[i]);
}

void append_arc(std::vector<uint8_t>& content, const Digits<128>& arc) {
  for (size_t i = arc.digits.size(); i-- > 1;) content.push_back(arc.digits[i] | kMore);
  content.push_back(arc.digits.empty() ? 0 : arc.digits.front());
}

Digits<128> take_decimal_arc(std::string_view& dotted) {
  const size_t end = std::min(dotted.find('.'), dotted.size());
  Digits<128> arc;
  for (const char digit : dotted.substr(0, end)) arc.multiply_add(10, digit - '0');
  dotted.remove_prefix(std::min(end + 1, dotted.size()));
  return arc;
}

// Takes one base-128 number from `content`, whose last byte ends a number.
Bytes take_encoded_arc(Bytes& content) {
  size_t size = 1;
  while ((content[size - 1] & kMore) != 0) ++size;
  const Bytes arc = content.first(size);
  content = content.subspan(size);
  return arc;
}

}  // namespace

Bytes Reader::take(size_t count) {
  if (count > rest_.size()) throw Error("it is cut short");
  const Bytes taken = rest_.first(count);
  rest_ = rest_.subspan(count);
  return taken;
}

size_t Reader::read_length() {
  const uint8_t first = take(1).front();
  if (first < kMore) return first;
  const size_t count = first - kMore;
  if (count == 0) throw Error("a length is indefinite");
  if (count > kMaxLengthBytes) throw Error("a length is too large");
  const Bytes digits = take(count);
  size_t length = 0;
  for (const uint8_t digit : digits) length = length << 8 | digit;
  if (digits.front() == 0 || length < kMore) throw Error("a length is not in its shortest form");
  return length;
}

size_t Reader::next_size() const {
  Reader header = *this;
  header.take(1);
  const size_t length = header.read_length();
  return rest_.size() - header.rest_.size() + length;
}

Value Reader::read_any() {
  constexpr uint8_t kLongTag = 0x1f;
  const Bytes from = rest_;
  const uint8_t tag = take(1).front();
  if ((tag & kLongTag) == kLongTag) throw Error("a field has the wrong type");
  const Bytes content = take(read_length());
  return {tag, content, from.first(from.size() - rest_.size())};
}

Value Reader::read_value(uint8_t tag) {
  const Bytes from = rest_;
  const Bytes content = read(tag);
  return {tag, content, from.first(from.size() - rest_.size())};
}

Bytes Reader::read(uint8_t tag) {
  if (take(1).front() != tag) throw Error("a field has the wrong type");
  return take(read_length());
}

std::optional<Bytes> Reader::read_optional(uint8_t tag) {
  if (!next_is(tag)) return std::nullopt;
  return read(tag);
}

std::string Reader::read_oid() { return dotted_oid(read_encoded_oid()); }

Bytes Reader::read_encoded_oid() {
  const Bytes content = read(kOid);
  if (content.empty() || content.size() > kMaxOidBytes || (content.back() & kMore) != 0) {
    throw Error("an object identifier is malformed");
  }
  bool starts_arc = true;
  for (const uint8_t digit : content) {
    if (starts_arc && digit == kMore) throw Error("an object identifier has a leading zero");
    starts_arc = digit < kMore;
  }
  if (Bytes arcs = content; take_encoded_arc(arcs).size() > sizeof(uint64_t)) {
    throw Error("an object identifier is malformed");
  }
  return content;
}

Bytes Reader::read_integer() {
  const Bytes content = read(kInteger);
  if (content.empty()) throw Error("an integer is empty");
  if (content.size() > 1 && content[0] == (content[1] < 0x80 ? 0x00 : 0xff)) {
    throw Error("an integer is not in its shortest form");
  }
  return content;
}

std::string dotted_oid(Bytes content) {
  // The first two arcs share one number, 40 X + Y with X <= 2 (X.690, 8.19.4).
  const Bytes head = take_encoded_arc(content);
  uint64_t joined = 0;
  for (const uint8_t digit : head) joined = joined << 7 | (digit % kMore);
  const uint64_t root = std::min<uint64_t>(joined / 40, 2);
  std::string dotted = std::to_string(root) + '.' + std::to_string(joined - 40 * root);

  while (!content.empty()) {
    Digits<10> arc;
    for (const uint8_t digit : take_encoded_arc(content)) arc.multiply_add(128, digit % kMore);
    append_arc(dotted, arc);
  }
  return dotted;
}

Bytes Reader::read_bits(uint8_t tag) {
  const Bytes content = read(tag);
  if (content.empty() || content.front() != 0) throw Error("a bit string is not whole bytes");
  return content.subspan(1);
}

void Reader::expect_end() const {
  if (!rest_.empty()) throw Error("there are bytes after its end");
}

SecretBytes encode(uint8_t tag, std::initializer_list<Bytes> parts) {
  size_t length = 0;
  for (const Bytes part : parts) length += part.size();

  SecretBytes value{tag};
  if (length < kMore) {
    value.push_back(static_cast<uint8_t>(length));
  } else {
    const auto count = static_cast<int>((std::bit_width(length) + 7) / 8);
    value.push_back(static_cast<uint8_t>(kMore | count));
    for (int i = count - 1; i >= 0; --i) value.push_back(static_cast<uint8_t>(length >> (8 * i)));
  }
  for (const Bytes part : parts) value.insert(value.end(), part.begin(), part.end());
  return value;
}

SecretBytes encode_bits(Bytes bytes) {
  constexpr uint8_t kUnusedBits = 0;
  return encode(kBitString, {Bytes(&kUnusedBits, 1), bytes});
}

SecretBytes encode_oid(std::string_view dotted) {
  const unsigned root = dotted.front() - '0';
  dotted.remove_prefix(2);
  Digits<128> joined = take_decimal_arc(dotted);
  joined.multiply_add(1, 40 * root);

  std::vector<uint8_t> content;
  append_arc(content, joined);
  while (!dotted.empty()) append_arc(content, take_decimal_arc(dotted));
  return encode(kOid, {content});
}

}  // namespace gpusign::der
