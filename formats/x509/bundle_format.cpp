#include "formats/x509/bundle_format.h"

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "formats/keys/content_info.h"
#include "formats/x509/bundle_records.h"

namespace gpusign::x509 {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// No UTF-8 text has a byte above 127 after its first '0'. The short form needs more evidence: an
// empty PKCS#7 bundle, or the signed part and in it a version or an algorithm.
bool starts_as_der(Bytes bytes) {
  if (bytes.size() < 2 || bytes[0] != der::kSequence) return false;
  if ((bytes[1] >= 0x80 && bytes[1] < 0xc0) || starts_as_pkcs7(bytes)) return true;
  return bytes.size() > 6 && bytes[2] == der::kSequence &&
         (bytes[4] == der::kInteger || bytes[6] == der::kOid);
}

// Whether a line has a sound BEGIN line in it. In a JSON string, an escape follows that.
bool begins_block(std::string_view line) {
  for (size_t at = line.find(pem::kBegin); at != kNowhere; at = line.find(pem::kBegin, at + 1)) {
    std::string_view rest = line.substr(at + pem::kBegin.size());
    if (pem::take_label(rest) && !rest.empty() && rest.front() != '\\') return true;
  }
  return false;
}

}  // namespace

std::optional<Format> recognise(std::string_view start, bool is_all) {
  if (starts_as_der(as_bytes(start))) return Format::kDer;
  for (std::string_view rest = start; !rest.empty();) {
    const size_t end = rest.find('\n');
    const std::string_view line = rest.substr(0, end == kNowhere ? end : end + 1);
    if (end == kNowhere && !is_all && JsonlSplitter::opens_with_object(line)) break;
    if (is_plainly_record(line)) return Format::kRecords;
    if (begins_block(line)) return Format::kPem;
    rest.remove_prefix(line.size());
  }
  if (!is_all) return std::nullopt;
  return JsonlSplitter::opens_with_object(start) ? Format::kRecords : Format::kPem;
}

}  // namespace gpusign::x509
