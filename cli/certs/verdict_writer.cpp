#include "cli/certs/verdict_writer.h"

#include "cli/certs/bundle_files.h"
#include "formats/json/safe_string.h"
#include "formats/x509/name.h"

namespace gpusign::certs {
namespace {

bool has_line(const Entry& entry, const VerdictStyle& style) {
  return entry.kind != Entry::kSilent && (entry.reason != Reason::kNone || !style.failures_only);
}

}  // namespace

void Descriptions::describe(std::span<const Entry> entries, const VerdictStyle& style) {
  text_.clear();
  ends_.assign(1, 0);
  std::optional<std::string_view> file;
  for (const Entry& entry : entries) {
    if (has_line(entry, style)) {
      if (file != entry.file) {
        file = entry.file;
        file_member_.clear();
        append_exact_member(file_member_, "file", entry.file);
      }
      text_ += file_member_;
      if (entry.kind != Entry::kUnread) {
        const bool is_crl = entry.kind == Entry::kCrl;
        text_ += is_crl ? R"(,"kind":"crl","issuer":)" : R"(,"subject":)";
        name_.clear();
        x509::append_name(name_, is_crl ? entry.parsed.issuer : entry.parsed.subject);
        append_safe_string(text_, name_);
      }
      if (entry.kind == Entry::kCertificate) {
        x509::append_serial(text_ += R"(,"serial":")", entry.parsed.serial);
        text_ += '"';
      }
      if (style.signature_only) text_ += R"(,"signature_only":true)";
      text_.append(R"(,"verdict":")").append(name_of(verdict_of(entry.reason))) += '"';
    }
    ends_.push_back(text_.size());
  }
}

std::string_view Descriptions::operator[](size_t entry) const {
  return std::string_view(text_).substr(ends_[entry], ends_[entry + 1] - ends_[entry]);
}

VerdictWriter::VerdictWriter(Run& run, VerdictStyle style) : run_(run), style_(style) {
  if (!style.compressed) return;
  run.expect_binary_output();
  compressor_.emplace();
}

void VerdictWriter::render(const Entry& entry, std::string_view description, std::string& lines,
                           Tally& tally) {
  tally.add(entry.reason);
  if (!has_line(entry, style_)) return;
  lines.append(R"({"n":)").append(std::to_string(entry.number)).append(",").append(description);
  if (entry.reason != Reason::kNone) {
    const bool from_origin = entry.line && entry.number <= last_from_origin_;
    const std::string detail = locate(entry.file, entry.line) +
                               origin_clause(from_origin ? origin_ : 0) + ": " + entry.detail;
    if (verdict_of(entry.reason) == Verdict::kError) run_.show_error(detail);
    lines.append(R"(,"reason":")").append(name_of(entry.reason)).append(R"(","detail":)");
    append_safe_string(lines, detail);
  }
  lines += "}\n";
}

void VerdictWriter::write(std::string_view lines) {
  if (lines.empty()) return;
  run_.write_lines(lines, compressor_ ? compressor_->frame(lines) : lines);
  has_written_ = true;
}

// A zstd file needs at least one frame.
void VerdictWriter::finish() {
  if (compressor_ && !has_written_) run_.write_lines({}, compressor_->frame(""));
}

}  // namespace gpusign::certs
