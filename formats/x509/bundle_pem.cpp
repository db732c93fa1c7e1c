#include "formats/x509/bundle_pem.h"

#include <array>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "formats/x509/bundle_damage.h"

namespace gpusign::x509 {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kTrustedLabel = "TRUSTED CERTIFICATE";

constexpr auto kLabels = std::to_array<std::pair<std::string_view, Label>>({
    {"CERTIFICATE", Label::kCertificate},
    {"X509 CERTIFICATE", Label::kCertificate},
    {"X.509 CERTIFICATE", Label::kCertificate},
    {kTrustedLabel, Label::kCertificate},
    {"X509 CRL", Label::kCrl},
    {"PKCS7", Label::kPkcs7},
    {"PKCS #7 SIGNED DATA", Label::kPkcs7},
    {"CMS", Label::kPkcs7},
    {"PKCS12", Label::kNone},  // Decoded only to be named.
});

std::optional<Label> meaning_of(std::string_view label) {
  for (const auto& [text, meaning] : kLabels) {
    if (text == label) return meaning;
  }
  return std::nullopt;
}

// Whether a block with this label is known to hold no certificate: a key or a request.
bool is_passed_over(std::string_view label) {
  return label.ends_with("PRIVATE KEY") || label.ends_with("PUBLIC KEY") ||
         label.ends_with(" PARAMETERS") || label.ends_with("CERTIFICATE REQUEST");
}

// Up to the next BEGIN marker, or past the label of an END marker that comes before it.
size_t size_of_gap(std::string_view text) {
  for (size_t at = text.find(pem::kDashes); at != kNowhere; at = text.find(pem::kDashes, at + 1)) {
    if (text.substr(at).starts_with(pem::kBegin)) return at;
    if (!text.substr(at).starts_with(pem::kEnd)) continue;
    const size_t label = at + pem::kEnd.size();
    std::string_view rest = text.substr(label, 2 * pem::kMaxLabelBytes);
    rest = rest.substr(0, rest.find(pem::kBegin));
    const size_t end = label + rest.size();
    return pem::take_label(rest) ? end - rest.size() : label;
  }
  return text.size();
}

// OpenSSL puts settings after a certificate, and they may say that it is not to be trusted.
bool has_trust_settings(Bytes content) {
  try {
    return der::Reader(content).next_size() < content.size();
  } catch (const der::Error&) {
    return false;
  }
}

// Judges a broken block by its labels, and by its base64 as far as that goes. `text` follows
// kBegin.
Loss loss_of_block(std::string_view text) {
  const std::optional<std::string_view> label = pem::take_label(text);
  if (!label || meaning_of(*label) != Label::kCertificate) return Loss::kUnknown;
  if (const size_t end = text.find(pem::kEnd); end != kNowhere) {
    // It may have run into a block that has lost its BEGIN line.
    std::string_view rest = text.substr(end + pem::kEnd.size());
    if (pem::take_label(rest).value_or(*label) != *label) return Loss::kUnknown;
  }
  if (holds_crl_fields(as_bytes(text))) return Loss::kUnknown;
  std::string digits;
  std::ranges::copy_if(text.substr(0, text.find(pem::kDashes)), std::back_inserter(digits),
                       is_base64);
  // What follows the break may begin at any place in a group of four digits.
  std::vector<uint8_t> content(digits.size());
  for (size_t first = 0; first < 4 && first <= digits.size(); ++first) {
    const std::string_view groups =
        std::string_view(digits).substr(first, (digits.size() - first) / 4 * 4);
    const std::optional<size_t> size = decode_base64(groups, content.data());
    if (!size || loss_of({content.data(), *size}, Label::kCertificate) != Loss::kCertificate) {
      return Loss::kUnknown;
    }
  }
  return Loss::kCertificate;
}

bool report_broken(Found& found, std::string_view block, const char* why) {
  return found.fail(Found::kFaulty, std::string("a PEM block is broken: ") + why,
                    loss_of_block(block.substr(pem::kBegin.size())));
}

// `text` is the whole block.
bool decode(const pem::Block& block, std::string_view text, Found& found, Buffer& out) {
  const std::optional<Label> label = meaning_of(block.label);
  if (!label) {
    return found.fail(Found::kForeign,
                      "PEM blocks labelled '" + std::string(block.label) + "' are not supported");
  }
  auto* content = reinterpret_cast<uint8_t*>(out.room(block.body.size()));
  const std::optional<size_t> size = decode_base64_lines(block.body, content);
  if (!size) return report_broken(found, text, pem::why_undecodable(block.body));
  if (block.label == kTrustedLabel && has_trust_settings({content, *size})) {
    return found.fail(Found::kForeign, "the certificate carries OpenSSL trust settings",
                      loss_of({content, *size}, *label));
  }
  found.label = *label;
  out.commit(*size);
  return true;
}

}  // namespace

size_t find_reported_block(std::string_view text) {
  for (size_t at = text.find(pem::kBegin); at != kNowhere; at = text.find(pem::kBegin, at + 1)) {
    std::string_view rest = text.substr(at + pem::kBegin.size());
    const std::optional<std::string_view> label = pem::take_label(rest);
    if (!label || !is_passed_over(*label)) return at;
  }
  return kNowhere;
}

bool PemScanner::next(Found& found, Buffer& out) {
  while (!rest_.empty()) {
    if (rest_.starts_with("\n-----BEGIN ")) {  // The usual gap.
      rest_.remove_prefix(1);
      ++line_;
    }
    if (rest_.starts_with(pem::kBegin) ? scan_block(found, out) : scan_gap(found)) return true;
  }
  return false;
}

void PemScanner::advance(size_t size) {
  line_ += count_line_feeds(rest_.substr(0, size));
  rest_.remove_prefix(size);
}

bool PemScanner::scan_gap(Found& found) {
  const std::string_view gap = rest_.substr(0, size_of_gap(rest_));
  const auto suspect = pem::find_suspect(gap, ends_input_ && gap.size() == rest_.size());
  if (suspect) found.line = line_ + count_line_feeds(gap.substr(0, suspect->offset));
  advance(gap.size());
  if (!suspect) return false;
  const bool has_records = gap.find(R"("cert_b64")") != kNowhere;
  return found.fail(
      Found::kFaulty,
      "it holds " + std::string(suspect->what) +
          (has_records ? "; records must be JSONL, one to a line, as from jq -c '.[]'" : ""));
}

bool PemScanner::scan_block(Found& found, Buffer& out) {
  const std::string_view section =
      rest_.substr(0, pem::find_marker(rest_, pem::kBegin, pem::kBegin.size()));
  found.line = line_;
  std::string_view after = section;
  std::optional<pem::Block> block;
  try {
    block = pem::take_block(after);
  } catch (const pem::Error& error) {
    // The block's own END line is no second fault.
    const size_t size = pem::kBegin.size() + size_of_gap(section.substr(pem::kBegin.size()));
    advance(size);
    return report_broken(found, section.substr(0, size), error.what());
  }
  const std::string_view text = section.substr(0, section.size() - after.size());
  advance(text.size());
  return block && !is_passed_over(block->label) && decode(*block, text, found, out);
}

}  // namespace gpusign::x509
