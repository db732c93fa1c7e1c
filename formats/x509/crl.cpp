#include "formats/x509/crl.h"

#include <array>

namespace gpusign::x509 {
namespace {

Bytes number_in(Bytes value) {
  der::Reader reader = fields_of(value);
  const Bytes number = reader.read_integer();
  reader.expect_end();
  // It is never negative, and some issuers leave out the zero that says so.
  return number.size() > 1 && number.front() == 0 ? number.subspan(1) : number;
}

bool process_extension(Crl& crl, const Extension& extension) {
  switch (extension.id) {
    case Known::kAuthorityKeyId: crl.authority_key_id = authority_key_id_in(extension.value); break;
    case Known::kCrlNumber: crl.number = number_in(extension.value); break;
    case Known::kDeltaCrlIndicator: crl.base_number = number_in(extension.value); break;
    case Known::kIssuingDistributionPoint:
      crl.scope = read_issuing_distribution_point(extension.value);
      crl.encoded_scope = extension.value;
      break;
    default: return false;
  }
  return true;
}

bool process_extension(CrlEntry& entry, const Extension& extension) {
  if (extension.id == Known::kReasonCode) {
    der::Reader reader = fields_of(extension.value);
    entry.reason = read_count(reader, der::kEnumerated);
    reader.expect_end();
  } else if (extension.id == Known::kCertificateIssuer) {
    entry.issuers = unwrap(extension.value, der::kSequence);
    for_each_name(*entry.issuers, [](const GeneralName& /*name*/) {});
  } else {
    return false;
  }
  return true;
}

}  // namespace

CrlEntry read_crl_entry(Bytes content, Bytes& unprocessed) {
  der::Reader fields = fields_of(content);
  CrlEntry entry;
  entry.serial = fields.read_integer();
  entry.date = read_time(fields);
  read_extensions(fields.read_optional(der::kSequence).value_or(Bytes()), unprocessed,
                  [&](const Extension& extension) { return process_extension(entry, extension); });
  fields.expect_end();
  return entry;
}

Crl parse_crl(Bytes encoded) {
  Crl crl;
  der::Reader fields = read_envelope(encoded, crl);
  if (fields.next_is(der::kInteger) && read_count(fields) > 1) {
    throw der::Error("its version is unknown");
  }
  read_signer(fields, crl);
  crl.this_update = read_time(fields);
  if (next_is_time(fields)) crl.next_update = read_time(fields);

  crl.entries = fields.read_optional(der::kSequence).value_or(Bytes());
  for (der::Reader list = fields_of(crl.entries); !list.at_end(); ++crl.entry_count) {
    read_crl_entry(list.read(der::kSequence), crl.unprocessed_extension);
  }
  if (const std::optional<Bytes> tagged = fields.read_optional(der::kConstructed | 0)) {
    read_extensions(unwrap(*tagged, der::kSequence), crl.unprocessed_extension,
                    [&](const Extension& extension) { return process_extension(crl, extension); });
  }
  fields.expect_end();
  return crl;
}

std::string_view name_of_reason(uint32_t reason) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"unspecified", "keyCompromise", "cACompromise", "affiliationChanged", "superseded",
       "cessationOfOperation", "certificateHold", "unspecified", "removeFromCRL",
       "privilegeWithdrawn", "aACompromise"});
  return kNames[reason < kNames.size() ? reason : 0];
}

}  // namespace gpusign::x509
