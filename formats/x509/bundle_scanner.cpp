// Finds the objects in a piece of a bundle, and whatever looks like the remains of one.
#include <array>
#include <utility>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "formats/x509/bundle.h"

namespace gpusign::x509 {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kTrustedLabel = "TRUSTED CERTIFICATE";
constexpr auto kObjectLabels = std::to_array<std::string_view>(
    {"CERTIFICATE", "X509 CERTIFICATE", "X.509 CERTIFICATE", kTrustedLabel, "X509 CRL"});

bool report(Found& found, Found::Kind kind, std::string detail) {
  found.kind = kind;
  found.fault = {Fault::kMalformed, std::move(detail)};
  return true;
}

bool is_blank(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text.find_first_not_of(" \t\r\n") == kNowhere;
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

}  // namespace

bool is_passed_over(std::string_view label) {
  return label.ends_with("PRIVATE KEY") || label.ends_with("PUBLIC KEY") ||
         label.ends_with(" PARAMETERS") || label.ends_with("CERTIFICATE REQUEST");
}

Fault oversized_object(size_t max_object_bytes) {
  return {Fault::kTooLarge,
          "it is larger than the limit of " + std::to_string(max_object_bytes >> 20) + " MiB"};
}

BundleScanner::BundleScanner(BundlePiece& piece, size_t window_bytes)
    : piece_(piece), window_bytes_(window_bytes), rest_(piece.bytes.view()), line_(piece.passed) {}

bool BundleScanner::next_window() {
  if (!piece_.deferred) return false;
  piece_.bytes.clear();
  if (!piece_.load_window(kPemBorder, window_bytes_)) return false;
  rest_ = piece_.bytes.view();
  return true;
}

bool BundleScanner::next(Found& found, Buffer& out) {
  found.kind = Found::kObject;
  found.line.reset();
  const bool any =
      (piece_.is_der ? next_in_der(out) : next_in_text(found, out)) || last_word(found);
  found_any_ |= any;
  return any;
}

bool BundleScanner::next_in_der(Buffer& out) {
  if (rest_.empty()) return false;
  const size_t size = der::Reader(as_bytes(rest_)).next_size();  // The cutter has checked it.
  out.append(rest_.substr(0, size));
  rest_.remove_prefix(size);
  return true;
}

// What is left to say once the bytes have run out.
bool BundleScanner::last_word(Found& found) {
  found.line.reset();
  if (const std::optional<Fault> fault = std::exchange(piece_.fault, std::nullopt)) {
    found = {Found::kFaulty, *fault, piece_.is_der ? std::nullopt : std::optional(line_)};
    return true;
  }
  if (found_any_ || !piece_.is_whole) return false;
  if (is_blank(piece_.bytes.view())) return report(found, Found::kBlank, "it is empty");
  return report(found, Found::kFaulty, "it holds no certificate or CRL in PEM or DER");
}

bool BundleScanner::next_in_text(Found& found, Buffer& out) {
  while (!rest_.empty() || next_window()) {
    if (rest_.starts_with(pem::kBegin) ? scan_block(found, out) : scan_gap(found)) return true;
  }
  return false;
}

void BundleScanner::advance(size_t size) {
  line_ += count_line_feeds(rest_.substr(0, size));
  rest_.remove_prefix(size);
}

bool BundleScanner::scan_gap(Found& found) {
  const std::string_view gap = rest_.substr(0, size_of_gap(rest_));
  const auto suspect = pem::find_suspect(gap, piece_.is_last && gap.size() == rest_.size());
  if (suspect) found.line = line_ + count_line_feeds(gap.substr(0, suspect->offset));
  advance(gap.size());
  return suspect && report(found, Found::kFaulty, "it holds " + std::string(suspect->what));
}

bool BundleScanner::scan_block(Found& found, Buffer& out) {
  const std::string_view section = rest_.substr(0, rest_.find(pem::kBegin, pem::kBegin.size()));
  found.line = line_;
  std::string_view after = section;
  std::optional<pem::Block> block;
  try {
    block = pem::take_block(after);
  } catch (const pem::Error& error) {
    // The block's own END line is no second fault.
    advance(pem::kBegin.size() + size_of_gap(section.substr(pem::kBegin.size())));
    return report(found, Found::kFaulty, std::string("a PEM block is broken: ") + error.what());
  }
  advance(section.size() - after.size());
  if (!block || is_passed_over(block->label)) return false;
  decode(block->label, block->body, found, out);
  return true;
}

void BundleScanner::decode(std::string_view label, std::string_view body, Found& found,
                           Buffer& out) const {
  if (std::find(kObjectLabels.begin(), kObjectLabels.end(), label) == kObjectLabels.end()) {
    report(found, Found::kForeign,
           "PEM blocks labelled '" + std::string(label) + "' are not supported");
    return;
  }
  auto* content = reinterpret_cast<uint8_t*>(out.room(body.size()));
  const std::optional<size_t> size = decode_base64_lines(body, content);
  if (!size) {
    report(found, Found::kFaulty,
           std::string("a PEM block is broken: ") + pem::why_undecodable(body));
  } else if (*size > piece_.max_object_bytes) {
    found.kind = Found::kFaulty;
    found.fault = oversized_object(piece_.max_object_bytes);
  } else if (label == kTrustedLabel && has_trust_settings({content, *size})) {
    report(found, Found::kForeign, "the certificate carries OpenSSL trust settings");
  } else {
    out.commit(*size);
  }
}

}  // namespace gpusign::x509
