#include "formats/x509/extensions.h"

#include "formats/x509/name.h"

namespace gpusign::x509 {
namespace {

using der::kConstructed;
using der::kPrimitive;

// Calls read(list) until the SEQUENCE OF in `value` ends.
template <class Read>
auto read_list(Bytes value, const Read& read) {
  std::vector<decltype(read(std::declval<der::Reader&>()))> items;
  for (der::Reader list = sequence_in(value); !list.at_end();) items.push_back(read(list));
  return items;
}

std::string_view read_oid(der::Reader& reader) { return as_text(reader.read_encoded_oid()); }

std::optional<Bytes> read_names(der::Reader& reader, uint8_t tag) {
  const std::optional<Bytes> names = reader.read_optional(tag);
  if (names) for_each_name(*names, [](const GeneralName& /*name*/) {});
  return names;
}

PointName read_point_name(der::Reader& fields) {
  const std::optional<Bytes> tagged = fields.read_optional(kConstructed | 0);
  if (!tagged) return {};
  der::Reader choice = fields_of(*tagged);
  PointName name = {read_names(choice, kConstructed | 0), {}};
  if (!name.full) {
    name.relative = choice.read(kConstructed | 1);
    std::string unused;
    append_comparable_rdn(unused, *name.relative);
  }
  choice.expect_end();
  return name;
}

Reasons read_reasons(der::Reader& fields, uint8_t tag) {
  const std::optional<Bytes> bits = fields.read_optional(tag);
  return bits ? named_bits(*bits) & kAllReasons : kAllReasons;
}

Subtree read_subtree(der::Reader fields, bool is_excluded) {
  Subtree subtree = {read_general_name(fields), is_excluded};
  subtree.has_distances = fields.next_is(kPrimitive | 0) && read_count(fields, kPrimitive | 0) != 0;
  subtree.has_distances |= fields.read_optional(kPrimitive | 1).has_value();
  fields.expect_end();
  const size_t size = subtree.base.value.size();
  if (subtree.base.form == GeneralName::kIp && size != 8 && size != 32) {
    throw der::Error("a name constraint has no address and mask of IPv4 or IPv6");
  }
  return subtree;
}

}  // namespace

GeneralName read_general_name(der::Reader& reader) {
  using enum GeneralName::Form;
  const der::Value value = reader.read_any();
  const auto form = static_cast<GeneralName::Form>(value.tag & 0x1f);
  const bool is_constructed =
      form == kOther || form == kX400 || form == kDirectory || form == kEdiParty;
  if (form > kRegisteredId || value.tag != ((is_constructed ? kConstructed : kPrimitive) | form)) {
    throw der::Error("a name is of no known form");
  }
  der::Reader inside = fields_of(value.content);
  if (form == kOther) inside.read_encoded_oid();
  if (form != kDirectory) return {form, value.content};
  const Bytes name = read_name(inside);
  inside.expect_end();
  return {form, name};
}

std::vector<Subtree> read_subtrees(Bytes value) {
  std::vector<Subtree> subtrees;
  der::Reader fields = sequence_in(value);
  for (const bool is_excluded : {false, true}) {
    const uint8_t tag = is_excluded ? kConstructed | 1 : kConstructed;
    der::Reader list = fields_of(fields.read_optional(tag).value_or(Bytes()));
    while (!list.at_end()) subtrees.push_back(read_subtree(list.read_sequence(), is_excluded));
  }
  fields.expect_end();
  return subtrees;
}

std::vector<std::string_view> read_policies(Bytes value) {
  return read_list(value, [](der::Reader& list) {
    der::Reader fields = list.read_sequence();
    const std::string_view policy = read_oid(fields);
    fields.read_optional(der::kSequence);  // Its qualifiers, which are for people to read.
    fields.expect_end();
    return policy;
  });
}

std::vector<std::string_view> read_key_purposes(Bytes value) { return read_list(value, read_oid); }

std::vector<PolicyMapping> read_policy_mappings(Bytes value) {
  return read_list(value, [](der::Reader& list) {
    der::Reader fields = list.read_sequence();
    const PolicyMapping mapping = {read_oid(fields), read_oid(fields)};
    fields.expect_end();
    return mapping;
  });
}

std::vector<DistributionPoint> read_distribution_points(Bytes value) {
  return read_list(value, [](der::Reader& list) {
    der::Reader fields = list.read_sequence();
    const DistributionPoint point = {read_point_name(fields), read_reasons(fields, kPrimitive | 1),
                                     read_names(fields, kConstructed | 2)};
    fields.expect_end();
    return point;
  });
}

IssuingDistributionPoint read_issuing_distribution_point(Bytes value) {
  der::Reader fields = sequence_in(value);
  const IssuingDistributionPoint point = {
      .name = read_point_name(fields),
      .only_users = read_flag(fields, kPrimitive | 1),
      .only_cas = read_flag(fields, kPrimitive | 2),
      .reasons = read_reasons(fields, kPrimitive | 3),
      .is_indirect = read_flag(fields, kPrimitive | 4),
      .only_attribute_certificates = read_flag(fields, kPrimitive | 5)};
  fields.expect_end();
  return point;
}

}  // namespace gpusign::x509
