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
  for (const InputObject& object : objects) {
    if (object.kind != InputObject::kSilent && page.has_verdict_line(object)) {
      if (file != object.file) {
        file = object.file;
        file_member_.clear();
        append_exact_member(file_member_, "file", object.file);
      }
      text_ += file_member_;
      if (object.kind != InputObject::kUnread) {
        const bool is_crl = object.kind == InputObject::kCrl;
        text_ += is_crl ? R"(,"kind":"crl","issuer":)" : R"(,"subject":)";
        name_.clear();
        x509::append_name(name_, is_crl ? object.parsed.issuer : object.parsed.subject);
        append_safe_string(text_, name_);
      }
      if (object.kind == InputObject::kCertificate) {
        x509::append_serial(text_ += R"(,"serial":")", object.parsed.serial);
        text_ += '"';
      }
      if (signature_only) text_ += R"(,"signature_only":true)";
      text_ += ',';
    }
    ends_.push_back(text_.size());
  }
}

void Descriptions::add_verdict(Page& page, const InputObject& object, size_t index) const {
  Failure located;
  if (!object.ok()) {
    located = {object.reason, locate(object.file, object.place.line) +
                                  origin_clause(object.place.origin) + ": " + object.detail};
  }
  const std::string_view members =
      std::string_view(text_).substr(ends_[index], ends_[index + 1] - ends_[index]);
  const std::string id = object.id.empty() ? "" : R"("id":)" + std::string(object.id) + ',';
  page.add_verdict(id, object.place.number, members, located);
}

}  // namespace gpusign::certs
