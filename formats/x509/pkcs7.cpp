#include "formats/x509/pkcs7.h"

#include <openssl/asn1.h>
#include <openssl/err.h>

namespace gpusign::x509 {
namespace {

constexpr std::string_view kSignedData = "\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
constexpr uint8_t kField0 = 0xa0;
constexpr uint8_t kField1 = 0xa1;
constexpr size_t kEndOfContentsBytes = 2;

// Takes a tag and a length from the front of `rest`. The length is nothing if it is indefinite.
std::optional<size_t> take_header(Bytes& rest) {
  constexpr int kFailed = 0x80;
  constexpr int kIndefinite = 0x01;
  const uint8_t* at = rest.data();
  long length = 0;
  int tag = 0;
  int tag_class = 0;
  const int flags = ASN1_get_object(&at, &length, &tag, &tag_class, static_cast<long>(rest.size()));
  // libcrypto takes 0 in the long form only if more bytes follow, and a cut must not decide that.
  if ((flags & kFailed) != 0 || (length == 0 && at - rest.data() > 2)) {
    ERR_clear_error();
    throw der::Error("it is cut short, or a length is wrong");
  }
  rest = rest.subspan(at - rest.data());
  return (flags & kIndefinite) != 0 ? std::nullopt : std::optional<size_t>(length);
}

der::Value take_value(Bytes& rest) {
  const Bytes from = rest;
  const std::optional<size_t> length = take_header(rest);
  const Bytes inside = rest;
  rest = rest.subspan(length.value_or(0));
  // An indefinite length runs up to the end-of-contents mark at its own depth.
  for (size_t depth = length ? 0 : 1; depth != 0;) {
    if (as_text(rest).starts_with(std::string_view("\0\0", kEndOfContentsBytes))) {
      rest = rest.subspan(kEndOfContentsBytes);
      --depth;
    } else if (const std::optional<size_t> inner = take_header(rest)) {
      rest = rest.subspan(*inner);
    } else {
      ++depth;
    }
  }
  return {.tag = from.front(),
          .content = inside.first(inside.size() - rest.size() - (length ? 0 : kEndOfContentsBytes)),
          .whole = from.first(from.size() - rest.size())};
}

// The content of the next value, which must have this tag.
Bytes take(Bytes& rest, uint8_t tag) {
  const der::Value value = take_value(rest);
  if (value.tag != tag) throw der::Error("a field has the wrong type");
  return value.content;
}

// The same, for a value that nothing may follow.
Bytes take_last(Bytes rest, uint8_t tag) {
  const Bytes content = take(rest, tag);
  if (!rest.empty()) throw der::Error("there are bytes after its end");
  return content;
}

// The content of an optional SET OF, which is checked to be whole values.
Bytes take_members(Bytes& rest, uint8_t tag) {
  if (rest.empty() || rest.front() != tag) return {};
  const Bytes members = take(rest, tag);
  for (Bytes left = members; !left.empty();) take_value(left);
  return members;
}

// Some writers give a bundle an empty string as its content.
bool has_content(Bytes content_info) {
  take(content_info, der::kOid);
  if (content_info.empty()) return false;
  Bytes content = take_last(content_info, kField0);
  return !take_value(content).content.empty() || !content.empty();
}

}  // namespace

std::optional<size_t> whole_ber_size(Bytes bytes) {
  try {
    return take_value(bytes).whole.size();
  } catch (const der::Error&) {
    return std::nullopt;
  }
}

Pkcs7Reader::Pkcs7Reader(Bytes encoded) {
  Bytes content_info = take_last(encoded, der::kSequence);
  if (as_text(take(content_info, der::kOid)) != kSignedData) {
    throw der::Error("its type is not SignedData");
  }
  Bytes fields = take_last(take_last(content_info, kField0), der::kSequence);
  take(fields, der::kInteger);  // version
  take(fields, der::kSet);      // digestAlgorithms
  is_message_ = has_content(take(fields, der::kSequence));
  certificates_ = take_members(fields, kField0);
  crls_ = take_members(fields, kField1);
  is_message_ |= !take_last(fields, der::kSet).empty();  // signerInfos
}

std::optional<Pkcs7Reader::Member> Pkcs7Reader::next() {
  if (!certificates_.empty()) return Member{take_value(certificates_).whole, false};
  if (!crls_.empty()) return Member{take_value(crls_).whole, true};
  return std::nullopt;
}

}  // namespace gpusign::x509
