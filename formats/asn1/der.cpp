#include "formats/asn1/der.h"

#include <openssl/objects.h>

#include <bit>

#include "gpu/base/portable.h"

namespace gpusign::der {
namespace {

constexpr uint8_t kMore = 0x80;  // Marks a long length, and an arc that goes on.
constexpr size_t kMaxLengthBytes = 4;
constexpr size_t kMaxOidBytes = 64;  // Bounds the quadratic change of base.

}  // namespace

void Reader::refuse(const char* why) { throw Error(why); }

// The long form, which has `count` more bytes.
size_t Reader::read_long_length(size_t count) {
  if (count == 0) throw Error("a length is indefinite");
  if (count > kMaxLengthBytes) throw Error("a length is too large");
  const Bytes digits = take(count);
  size_t length = 0;
  for (const uint8_t digit : digits) length = length << 8 | digit;
  if (lengths_ == Lengths::kShortest && (digits.front() == 0 || length < kMore)) {
    throw Error("a length is not in its shortest form");
  }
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

std::string Reader::read_oid() { return dotted_oid(read_encoded_oid()); }

Bytes Reader::read_encoded_oid() {
  const Bytes content = read(kOid);
  if (content.empty() || content.size() > kMaxOidBytes || (content.back() & kMore) != 0) {
    throw Error("an object identifier is malformed");
  }
  GPUSIGN_UNROLL(1)  // Most have three to nine bytes.
  for (size_t i = 0; i < content.size(); ++i) {
    if (content[i] == kMore && (i == 0 || content[i - 1] < kMore)) {
      refuse("an object identifier has a leading zero");
    }
  }
  if (content.front() < kMore) return content;
  const auto first_arc_end = std::ranges::find_if(content, [](uint8_t b) { return b < kMore; });
  if (first_arc_end - content.begin() >= 8) {
    throw Error("an object identifier is malformed");
  }
  return content;
}

Bytes Reader::read_integer(uint8_t tag) {
  const Bytes content = read(tag);
  if (content.empty()) throw Error("an integer is empty");
  if (content.size() > 1 && content[0] == (content[1] < 0x80 ? 0x00 : 0xff)) {
    throw Error("an integer is not in its shortest form");
  }
  return content;
}

std::string dotted_oid(Bytes content) {
  const std::unique_ptr<ASN1_OBJECT, decltype(&ASN1_OBJECT_free)> object(
      ASN1_OBJECT_create(NID_undef, const_cast<uint8_t*>(content.data()),
                         static_cast<int>(content.size()), nullptr, nullptr),
      ASN1_OBJECT_free);
  std::array<char, 5 * kMaxOidBytes> dotted;
  if (OBJ_obj2txt(dotted.data(), dotted.size(), object.get(), 1) <= 0) throw std::bad_alloc();
  return dotted.data();
}

Bytes Reader::read_bits(uint8_t tag) {
  const Bytes content = read(tag);
  if (content.empty() || content.front() != 0) throw Error("a bit string is not whole bytes");
  return content.subspan(1);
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
  // Not OBJ_txt2obj, which would load OpenSSL's configuration.
  std::array<uint8_t, kMaxOidBytes> content;
  const int size = a2d_ASN1_OBJECT(content.data(), content.size(), dotted.data(),
                                   static_cast<int>(dotted.size()));
  if (size <= 0) throw std::bad_alloc();
  return encode(kOid, {Bytes(content).first(size)});
}

}  // namespace gpusign::der
