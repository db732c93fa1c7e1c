#include "cli/certs/revocation.h"

#include <algorithm>

#include "formats/x509/name.h"

namespace gpusign::certs {
namespace {

bool precedes(Bytes a, Bytes b) { return as_text(a) < as_text(b); }

Failure find_defect(const x509::Crl& crl, x509::Time time) {
  if (!crl.unprocessed_extension.empty()) {
    return {Reason::kUnsupported, "has the extension " +
                                      x509::describe_extension(crl.unprocessed_extension) +
                                      ", which must be obeyed and is not supported"};
  }
  if (time < crl.this_update) {
    return {Reason::kBadCrl, "is not valid before " + x509::format_time(crl.this_update)};
  }
  if (crl.next_update && time > *crl.next_update) {
    return {Reason::kBadCrl, "is out of date since " + x509::format_time(*crl.next_update)};
  }
  return {};
}

}  // namespace

void prepare_crl(RevocationList& list, const Policy& policy) {
  list.crl = x509::parse_crl(list.encoded);
  std::sort(list.crl.serials.begin(), list.crl.serials.end(), precedes);
  list.method = method_of(list.crl.algorithm, policy.signature_only);
  list.defect = list.method.refusal.ok() ? find_defect(list.crl, policy.time) : list.method.refusal;
  list.revokes = {Reason::kRevoked, "is revoked by the CRL in " + list.file};
}

Failure assess_crl(const RevocationList& list) {
  if (!list.defect.ok() || !list.link.signers.empty()) return list.defect;
  if (const Failure* failure = list.link.failure) {
    return {failure->is_error() ? failure->reason : Reason::kBadCrl, failure->detail};
  }
  return {Reason::kBadCrl,
          "has no trusted issuer: none is found for " + x509::quote_name(list.crl.issuer)};
}

Failure inherit_from_crl(const RevocationList& list, const Failure& problem) {
  return {problem.reason, "is covered by the CRL in " + list.file + ", which " + problem.detail};
}

const Failure* check_revocation(const Name& issuer, Bytes serial) {
  for (const RevocationList* list : issuer.crls) {
    if (!list->unusable.ok()) return &list->unusable;
  }
  for (const RevocationList* list : issuer.crls) {
    if (std::binary_search(list->crl.serials.begin(), list->crl.serials.end(), serial, precedes)) {
      return &list->revokes;
    }
  }
  return nullptr;
}

}  // namespace gpusign::certs
