#include "cli/certs/descriptions.h"

#include "cli/certs/bundle_files.h"
#include "formats/json/safe_string.h"
#include "formats/x509/name.h"

namespace gpusign::certs {

void Descriptions::describe(std::span<const InputObject> objects, const Page& page,
                            bool signature_only) {
  text_.clear();
  ends_.assign(1, 0);
  std::optional<std::string_view> file;
  for (const InputObject& entry : objects) {
    if (entry.kind != InputObject::kSilent && page.has_verdict_line(entry)) {
      if (file != entry.file) {
        file = entry.file;
        file_member_.clear();
        append_exact_member(file_member_, "file", entry.file);
      }
      text_ += file_member_;
      if (entry.kind != InputObject::kUnread) {
        const bool is_crl = entry.kind == InputObject::kCrl;
        text_ += is_crl ? R"(,"kind":"crl","issuer":)" : R"(,"subject":)";
        name_.clear();
        x509::append_name(name_, is_crl ? entry.parsed.issuer : entry.parsed.subject);
        append_safe_string(text_, name_);
      }
      if (entry.kind == InputObject::kCertificate) {
        x509::append_serial(text_ += R"(,"serial":")", entry.parsed.serial);
        text_ += '"';
      }
      if (signature_only) text_ += R"(,"signature_only":true)";
      text_ += ',';
    }
    ends_.push_back(text_.size());
  }
}

void Descriptions::add_verdict(Page& page, const InputObject& entry, size_t index) const {
  Failure located;
  if (!entry.ok()) {
    located = {entry.reason, locate(entry.file, entry.place.line) +
                                 origin_clause(entry.place.origin) + ": " + entry.detail};
  }
  const std::string_view members =
      std::string_view(text_).substr(ends_[index], ends_[index + 1] - ends_[index]);
  page.add_verdict("", entry.place.number, members, located);
}

}  // namespace gpusign::certs
