// What certificates come wrapped in: PKCS#7 bundles and JSONL records.
#include "formats/json/scanner.h"
#include "formats/x509/bundle.h"
#include "formats/x509/bundle_damage.h"
#include "formats/x509/crl.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

struct Entry {
  std::optional<uint64_t> line;
  std::string id;
  std::string text;  // The object, or what was wrong in its place.
  std::optional<x509::Loss> loss;

  friend bool operator==(const Entry&, const Entry&) = default;
};

std::vector<Entry> scan(std::string_view input, size_t target_bytes, size_t window_bytes) {
  const MemoryFile file(input);
  x509::BundleCutter cutter(file.fd(), x509::kMaxCertificateBytes);
  std::vector<Entry> entries;
  uint64_t lines = 0;
  for (x509::BundlePiece piece; cutter.cut(piece, target_bytes);) {
    x509::BundleScanner scanner(piece, window_bytes);
    x509::Found found;
    for (Buffer object; scanner.next(found, object); object.clear()) {
      const bool sound = found.kind == x509::Found::kObject;
      require(sound || object.empty(), "a fault leaves no bytes behind");
      entries.push_back({found.line ? std::optional(lines + *found.line) : std::nullopt,
                         std::string(found.id),
                         std::string(sound ? object.view() : found.fault.detail),
                         sound ? std::nullopt : std::optional(found.loss)});
    }
    lines += scanner.line_feeds();
  }
  return entries;
}

std::vector<Entry> scan_every_way(std::string_view input) {
  std::vector<Entry> entries = scan(input, size_t{1} << 16, SIZE_MAX);
  require(!entries.empty(), "every input gets a verdict");
  require(scan(input, 1 + input.size() % 200, SIZE_MAX) == entries,
          "the places of the cuts change nothing");
  require(scan(input, input.size() / 3, 1 + input.size() % 97) == entries,
          "reading in windows changes nothing");
  return entries;
}

void check_members(Bytes encoded) {
  x509::Pkcs7Reader reader;
  try {
    reader = x509::Pkcs7Reader(encoded);
  } catch (const der::Error&) {
    return;
  }
  require(x509::whole_ber_size(encoded) == encoded.size(), "a bundle is one value");
  const uint8_t* reached = encoded.data();
  while (const auto member = reader.next()) {
    const Bytes bytes = member->encoded;
    require(
        bytes.data() >= reached && bytes.data() + bytes.size() <= encoded.data() + encoded.size(),
        "members are the bundle's own bytes, in order");
    require(x509::whole_ber_size(bytes) == bytes.size(), "a member is one value");
    reached = bytes.data() + bytes.size();
  }
}

void check_loss(Bytes encoded) {
  const x509::Loss loss = x509::loss_of(encoded, x509::Label::kCertificate);
  try {
    x509::parse_crl(encoded);
  } catch (const der::Error&) {
    return;
  }
  require(loss == x509::Loss::kUnknown, "a CRL is never taken for a certificate");
}

}  // namespace

void pkcs7(std::string_view input) {
  check_members(as_bytes(input));
  check_loss(as_bytes(input));
  if (input.starts_with("\x28\xb5")) return;  // zstd has its own target.
  for (const Entry& entry : scan_every_way(input)) check_loss(as_bytes(entry.text));
}

void certificate_records(std::string_view input) {
  if (!input.starts_with("\x28\xb5")) scan_every_way(input);

  // Between sound records, any bytes are lines of JSONL.
  const std::string sound = R"({"id":1,"cert_b64":"MIIAAAAA"})";
  const std::string text = sound + '\n' + std::string(input) + '\n' + sound;
  const std::vector<Entry> entries = scan_every_way(text);
  require(entries.back().line == count_line_feeds(text) && entries.back().id == "1" &&
              entries.back().text == entries.front().text,
          "a bad record costs no other");

  std::vector<bool> reported(count_line_feeds(text) + 1);
  for (const Entry& entry : entries) {
    require(entry.line.has_value(), "a record has a line");
    reported.at(entry.line.value_or(0)) = true;
    JsonScanner id(entry.id, nullptr);
    require(
        entry.id.empty() || (id.scan_value() && id.position() == entry.id.data() + entry.id.size()),
        "an id is one JSON value");
  }
  std::string_view rest = text;
  for (const bool is_reported : reported) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    require(is_reported || line.find_first_not_of(" \t\r\xef\xbb\xbf") == std::string_view::npos,
            "every line that is not blank gets a verdict");
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
}

}  // namespace gpusign::fuzz
