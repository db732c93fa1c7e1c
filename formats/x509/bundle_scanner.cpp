// Finds the objects in a piece of a bundle, whatever its format.
#include <utility>

#include "formats/text/unicode.h"
#include "formats/x509/bundle.h"
#include "formats/x509/bundle_damage.h"
#include "formats/x509/x509.h"

namespace gpusign::x509 {
namespace {

bool is_blank(std::string_view text) {
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  return text.find_first_not_of(" \t\r\n") == std::string_view::npos;
}

// Whether a whole file is binary, with no trace of PEM or of a CRL.
bool is_other_binary(std::string_view file) {
  const std::optional<pem::Suspect> suspect = pem::find_suspect(file, true);
  return suspect && suspect->what == pem::kBinaryData &&
         file.find(pem::kBegin) == std::string_view::npos && !holds_crl_fields(as_bytes(file));
}

}  // namespace

// DER is BER too, so this holds whichever the cutter took it for.
size_t size_of_value(Bytes values) { return whole_ber_size(values).value(); }

BundleScanner::BundleScanner(BundlePiece& piece, size_t window_bytes)
    : piece_(piece), window_bytes_(window_bytes), unpacker_(piece.max_object_bytes) {
  start(piece.passed);
}

void BundleScanner::start(uint64_t line) {
  const std::string_view bytes = piece_.bytes.view();
  if (piece_.format == Format::kDer) values_ = as_bytes(bytes);
  blocks_ = PemScanner(piece_.format == Format::kPem ? bytes : "", line, piece_.is_last);
  if (piece_.format == Format::kRecords) records_.start(bytes, line);
}

uint64_t BundleScanner::line_feeds() const {
  return piece_.format == Format::kRecords ? records_.line() : blocks_.line();
}

bool BundleScanner::next_window() {
  if (!piece_.deferred) return false;
  piece_.bytes.clear();
  if (!piece_.load_window(border_of(piece_.format), window_bytes_)) return false;
  start(line_feeds());
  return true;
}

bool BundleScanner::next(Found& found, Buffer& out) {
  found.kind = Found::kObject;
  found.label = Label::kNone;
  found.line.reset();
  found.id = {};
  const size_t start = out.size();
  if (!unpacker_.next(found, out)) {
    if (!next_value(found, out)) return last_word(found);
    if (found.kind == Found::kObject) unpacker_.unpack(found, out, start);
  }
  if (piece_.format == Format::kRecords) check_in_record(found, out, start);
  if (!std::exchange(found_any_, true) && found.kind == Found::kFaulty && piece_.is_whole &&
      piece_.format == Format::kPem && is_other_binary(piece_.bytes.view())) {
    found.loss = Loss::kOtherFile;
  }
  return true;
}

bool BundleScanner::next_value(Found& found, Buffer& out) {
  if (!values_.empty()) {
    const size_t size = size_of_value(values_);
    out.append(as_text(values_.first(size)));
    values_ = values_.subspan(size);
    return true;
  }
  do {
    if (piece_.format == Format::kRecords ? records_.next(found, out) : blocks_.next(found, out)) {
      return true;
    }
  } while (next_window());
  return false;
}

// What is found in a record, from `start` on in `out`, must be a certificate and within the limit.
void BundleScanner::check_in_record(Found& found, Buffer& out, size_t start) {
  if (records_.count_report() > kMaxObjectsInRecord) {
    found.fail(Found::kFaulty,
               {Fault::kTooLarge, "the record has more than the limit of " +
                                      std::to_string(kMaxObjectsInRecord) + " certificates"});
    records_.leave_record();
    unpacker_.leave_bundle();
  } else if (found.kind == Found::kObject && looks_like_crl(as_bytes(out.view().substr(start)))) {
    found.fail(Found::kForeign, "the record holds a CRL in the place of a certificate");
  }
  if (found.kind != Found::kObject) out.truncate(start);
}

// What is left to say once the bytes have run out.
bool BundleScanner::last_word(Found& found) {
  found.line.reset();
  if (std::optional<Fault> fault = std::exchange(piece_.fault, std::nullopt)) {
    if (piece_.format != Format::kDer) found.line = line_feeds();
    found_any_ = true;
    return found.fail(Found::kFaulty, std::move(*fault), piece_.loss);
  }
  // The first part of JSONL may be blank, and the whole never is.
  if (std::exchange(found_any_, true) || !piece_.is_whole || piece_.format == Format::kRecords) {
    return false;
  }
  if (is_blank(piece_.bytes.view()))
    return found.fail(Found::kBlank, "it is empty", Loss::kOtherFile);
  return found.fail(Found::kFaulty, "it holds no certificate or CRL in PEM or DER",
                    Loss::kOtherFile);
}

}  // namespace gpusign::x509
