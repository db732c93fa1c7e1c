#include "cli/certs/descriptions.h"

#include "cli/certs/bundle_files.h"
#include "cli/keys/key.h"
#include "formats/json/safe_string.h"
#include "formats/x509/name.h"

namespace gpusign::certs {

void Descriptions::append_word(std::string_view name, std::string_view word) {
  text_.append(",\"").append(name).append("\":\"").append(word) += '"';
}

void Descriptions::append_details(const InputObject& object) {
  const x509::Certificate& certificate = object.parsed;
  const std::string fingerprint = fingerprint_of(object.encoded);
  append_word("sha256", fingerprint);
  name_.clear();
  x509::append_name(name_, certificate.issuer);
  append_safe_string(text_ += R"(,"issuer":)", name_);
  append_word("not_before", x509::format_time(certificate.not_before));
  append_word("not_after", x509::format_time(certificate.not_after));
  append_word("key_alg", algorithms_.of_key(certificate));
  append_word("sig_alg", algorithms_.of_signature(certificate));
  if (rules_.signature_only) return;

  const PathFacts& path = object.path;
  text_ += R"(,"chain":[)";
  if (path.exists) text_.append("\"").append(fingerprint) += '"';
  for (const KeptCertificate* issuer : path.issuers)
    text_.append(",\"").append(issuer->fingerprint) += '"';
  text_ += ']';
  const Revocation& revocation = path.revocation;
  if (revocation.status == Revocation::kRevoked) {
    append_word("revocation", "revoked");
    append_word("revoked_at", x509::format_time(revocation.date));
    append_word("revocation_reason", x509::name_of_reason(revocation.reason));
  } else {
    append_word("revocation", revocation.status == Revocation::kGood ? "good" : "unchecked");
  }
  text_ += path.is_post_quantum ? R"(,"post_quantum":true)" : R"(,"post_quantum":false)";
}

void Descriptions::append_identity(const InputObject& object) {
  const bool is_crl = object.kind == InputObject::kCrl;
  text_ += is_crl ? R"(,"kind":"crl","issuer":)" : R"(,"subject":)";
  name_.clear();
  x509::append_name(name_, is_crl ? object.parsed.issuer : object.parsed.subject);
  append_safe_string(text_, name_);
  if (is_crl) return;
  x509::append_serial(text_ += R"(,"serial":")", object.parsed.serial);
  text_ += '"';
  if (rules_.shows_details) append_details(object);
}

void Descriptions::add_verdict(Page& page, const InputObject& object) {
  text_.clear();
  if (page.has_verdict_line(object)) {
    if (file_member_.empty() || file_ != object.file) {
      file_ = object.file;
      file_member_.clear();
      append_exact_member(file_member_, "file", file_);
    }
    text_ += file_member_;
    if (object.kind != InputObject::kUnread) append_identity(object);
    if (rules_.signature_only) text_ += R"(,"signature_only":true)";
    text_ += ',';
  }
  Failure located;
  if (!object.ok()) {
    located = {object.reason, locate(object.file, object.place.line) +
                                  origin_clause(object.place.origin) + ": " + object.detail};
  }
  const std::string id = object.id.empty() ? "" : R"("id":)" + std::string(object.id) + ',';
  page.add_verdict(id, object.place.number, text_, located);
}

}  // namespace gpusign::certs
