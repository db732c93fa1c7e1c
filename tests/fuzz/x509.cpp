// Certificates and CRLs: alone, and in bundles of PEM or DER.
#include "formats/x509/x509.h"

#include <algorithm>

#include "formats/json/string.h"
#include "formats/x509/bundle.h"
#include "formats/x509/crl.h"
#include "formats/x509/name.h"
#include "formats/x509/oid_names.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

using Check = void (*)(Bytes);

bool contains(Bytes whole, Bytes part) {
  return part.empty() ||
         (part.data() >= whole.data() && part.data() + part.size() <= whole.data() + whole.size());
}

void check_name(Bytes name) {
  std::string shown;
  x509::append_name(shown, name);
  shown += x509::quote_name(name);
  require(is_utf8(shown) && std::ranges::none_of(shown, [](uint8_t c) { return c < ' '; }),
          "a name is safe to show");
  require(x509::brief_name(name).empty() == x509::comparable_name(name).empty(),
          "only a name with no attribute matches the empty one");
}

void check_time(x509::Time time) {
  require(x509::parse_time(x509::format_time(time)) == time, "a time is read as it is shown");
}

void check_serial(Bytes serial) {
  std::string shown;
  x509::append_serial(shown, serial);
  require(!shown.empty(), "a serial number can be shown");
}

void check_signed(const x509::Signed& object, Bytes encoded) {
  const SecretBytes again = der::encode(
      der::kSequence, {object.tbs, object.algorithm.whole, der::encode_bits(object.signature)});
  require(object.signature.empty() || std::ranges::equal(again, encoded),
          "no byte escapes the signature's check");
  require(contains(object.tbs, object.issuer) && contains(object.tbs, object.authority_key_id),
          "the issuer is signed");
  check_name(object.issuer);
  if (object.unprocessed_extension.empty()) return;
  require(!x509::describe_oid(object.unprocessed_extension).empty(), "it can be named");
}

template <class Parse>
auto unless_malformed(const Parse& parse, Bytes encoded) -> std::optional<decltype(parse({}))> {
  try {
    return parse(encoded);
  } catch (const der::Error&) {
    return std::nullopt;
  }
}

void check_certificate(Bytes encoded) {
  const bool like_crl = x509::looks_like_crl(encoded);
  const auto certificate = unless_malformed(x509::parse_certificate, encoded);
  if (!certificate) return;
  require(!like_crl, "a certificate is not taken for a CRL");
  check_signed(*certificate, encoded);
  require(contains(certificate->tbs, certificate->key_info) &&
              contains(certificate->key_info, certificate->key) &&
              contains(certificate->tbs, certificate->subject),
          "the subject and its key are signed");
  check_name(certificate->subject);
  check_serial(certificate->serial);
  check_time(certificate->not_before);
  check_time(certificate->not_after);
}

void check_crl(Bytes encoded) {
  const auto crl = unless_malformed(x509::parse_crl, encoded);
  if (!crl) return;
  require(x509::looks_like_crl(encoded), "a CRL is taken for one");
  check_signed(*crl, encoded);
  check_time(crl->this_update);
  if (crl->next_update) check_time(*crl->next_update);
  require(contains(crl->tbs, crl->entries), "the entries are signed");
  Bytes unprocessed;
  for (der::Reader list = x509::fields_of(crl->entries); !list.at_end();) {
    const x509::CrlEntry entry = x509::read_crl_entry(list.read(der::kSequence), unprocessed);
    check_serial(entry.serial);
    check_time(entry.date);
  }
}

// Each object's DER, or what was wrong in its place.
std::vector<std::string> scan(std::string_view input, size_t limit, size_t target_bytes,
                              size_t window_bytes = SIZE_MAX) {
  const MemoryFile file(input);
  x509::BundleCutter cutter(file.fd(), limit);
  std::vector<std::string> entries;
  Buffer object;
  for (x509::BundlePiece piece; cutter.cut(piece, target_bytes);) {
    x509::BundleScanner scanner(piece, window_bytes);
    for (x509::Found entry; scanner.next(entry, object); object.clear()) {
      const bool sound = entry.kind == x509::Found::kObject;
      entries.emplace_back(sound ? object.view() : entry.fault.detail);
    }
  }
  return entries;
}

void check_bundle(std::string_view input, size_t limit, Check check) {
  check(as_bytes(input));
  if (input.starts_with("\x28\xb5")) return;  // zstd has its own target.
  const std::vector<std::string> entries = scan(input, limit, size_t{1} << 16);
  require(!entries.empty(), "every input gets a verdict");
  require(scan(input, limit, 16 + input.size() % 200) == entries,
          "the places of the cuts change nothing");
  require(scan(input, limit, input.size() / 3, 1 + input.size() % 97) == entries,
          "reading in windows changes nothing");
  for (const std::string& entry : entries) check(as_bytes(entry));
}

}  // namespace

void certificates(std::string_view input) {
  check_bundle(input, x509::kMaxCertificateBytes, check_certificate);
}

void crls(std::string_view input) { check_bundle(input, x509::kMaxCrlBytes, check_crl); }

}  // namespace gpusign::fuzz
