#include "formats/x509/bundle_containers.h"

#include "formats/keys/content_info.h"
#include "formats/x509/bundle_damage.h"

namespace gpusign::x509 {
namespace {

constexpr const char* kPkcs12 =
    "this is a PKCS#12 store; extract its certificates with 'openssl pkcs12 -nokeys -in FILE'";
constexpr const char* kMessage =
    "this PKCS#7 is a message, whose content and signature are not checked; to check only its "
    "certificates, extract them with 'openssl pkcs7 -print_certs'";

std::string malformed_bundle(std::string_view why) {
  return "the PKCS#7 bundle is malformed: " + std::string(why);
}

Fault over_limit(std::string_view subject, size_t limit) {
  return {Fault::kTooLarge, std::string(subject) + " is larger than the limit of " +
                                std::to_string(limit >> 20) + " MiB"};
}

}  // namespace

bool is_container(Bytes value) { return starts_as_pkcs7(value) || starts_as_pkcs12(value); }

size_t size_limit(Bytes value, size_t max_object_bytes) {
  return is_container(value) ? std::max(max_object_bytes, kMaxPkcs7Bytes) : max_object_bytes;
}

Fault oversized_value(Bytes value, size_t max_object_bytes) {
  if (starts_as_pkcs12(value)) return {Fault::kTooLarge, kPkcs12};
  return over_limit(starts_as_pkcs7(value) ? "the PKCS#7 bundle" : "it",
                    size_limit(value, max_object_bytes));
}

Fault endless_container(Bytes value) {
  if (starts_as_pkcs12(value)) return {Fault::kMalformed, kPkcs12};
  return {Fault::kMalformed, malformed_bundle("it is cut short, or a length is wrong")};
}

void Unpacker::unpack(Found& found, Buffer& out, size_t start) {
  const Bytes value = as_bytes(out.view().substr(start));
  if (starts_as_pkcs12(value)) {
    found.fail(Found::kForeign, kPkcs12, found.line ? Loss::kUnknown : Loss::kOtherFile);
  } else if (value.size() > size_limit(value, max_object_bytes_)) {
    found.fail(Found::kFaulty, oversized_value(value, max_object_bytes_),
               loss_of(value, found.label));
  } else if (found.label == Label::kPkcs7 || starts_as_pkcs7(value)) {
    bundle_.clear();
    bundle_.append(as_text(value));
  } else {
    return;
  }
  out.truncate(start);
  if (found.kind == Found::kObject) open(found, out);
}

void Unpacker::open(Found& found, Buffer& out) {
  try {
    reader_.emplace(as_bytes(bundle_.view()));
  } catch (const der::Error& error) {
    found.fail(Found::kFaulty, malformed_bundle(error.what()));
    return;
  }
  line_ = found.line;
  id_ = found.id;
  if (next(found, out)) return;
  found.fail(Found::kFaulty, "the PKCS#7 bundle holds no certificate or CRL", Loss::kCertificate);
}

bool Unpacker::next(Found& found, Buffer& out) {
  if (!reader_) return false;
  const std::optional<Pkcs7Reader::Member> member = reader_->next();
  if (!member) {
    const bool is_message = reader_->is_message();
    reader_.reset();
    if (!is_message) return false;
  }
  found.line = line_;
  found.id = id_;
  if (!member) return found.fail(Found::kForeign, kMessage);

  const Bytes encoded = member->encoded;
  found.label = member->is_among_crls ? Label::kCrl : Label::kCertificate;
  if (encoded.front() != der::kSequence) {
    return found.fail(Found::kForeign,
                      "a member of the PKCS#7 bundle is no X.509 certificate or CRL",
                      loss_of(encoded, found.label));
  }
  if (encoded.size() > max_object_bytes_) {
    return found.fail(Found::kFaulty, over_limit("it", max_object_bytes_),
                      loss_of(encoded, found.label));
  }
  out.append(as_text(encoded));
  return true;
}

}  // namespace gpusign::x509
