#include "cli/certs/name_constraints.h"

#include <arpa/inet.h>

#include <algorithm>

#include "formats/x509/name.h"

namespace gpusign::certs {
namespace {

using x509::GeneralName;
using enum GeneralName::Form;

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMaxQuotedBytes = 255;
// The encoded OID of SmtpUTF8Mailbox, an otherName that constraints on e-mail bind (RFC 9598, 6).
constexpr std::string_view kUtf8Mailbox = "\x2b\x06\x01\x05\x05\x07\x08\x09";

// A quote, a backslash and a zero byte, which could disguise an excluded mailbox.
constexpr std::string_view kEvasive("\"\\\0", 3);

void fold_case(std::string& text, size_t from) {
  for (char& c : std::span(text).subspan(from)) c = lower_case(c);
}

// Labels of letters, digits, '-', '_' and '*'. Anything else could be another spelling of a host.
bool is_host(std::string_view text) {
  const auto fits = [](char c) {
    return is_lower(c) || is_upper(c) || is_digit(c) || c == '-' || c == '_' || c == '*' ||
           c == '.';
  };
  return !text.empty() && text.front() != '.' && text.back() != '.' &&
         text.find("..") == kNowhere && std::ranges::all_of(text, fits);
}

// A browser takes such a host for an address.
bool ends_in_number(std::string_view host) {
  const std::string_view label = host.substr(host.rfind('.') + 1);
  return std::ranges::all_of(label, is_digit) || label.starts_with("0x") || label.starts_with("0X");
}

// Whether a common name could be taken for a host, even by stopping at a zero byte or dropping a
// last dot.
bool looks_like_host(std::string_view common_name) {
  std::string_view text = common_name.substr(0, common_name.find('\0'));
  if (text.ends_with('.')) text.remove_suffix(1);
  return is_host(text) && text.find('.') != kNowhere && !ends_in_number(text);
}

// The host in a URI's authority (RFC 3986, 3.2). Empty if it has none, or only an address.
std::string_view host_of(std::string_view uri) {
  const size_t scheme = uri.find_first_of(":/?#");
  if (scheme == kNowhere || !uri.substr(scheme).starts_with("://")) return {};
  std::string_view host = uri.substr(scheme + 3);
  host = host.substr(0, host.find_first_of("/?#"));
  if (host.find('\\') != kNowhere) return {};  // Browsers end the authority there.
  host.remove_prefix(host.rfind('@') + 1);
  host = host.substr(0, host.find(':'));
  return ends_in_number(host) ? std::string_view() : host;
}

std::string_view type_of(Bytes other_name) {
  return as_text(x509::fields_of(other_name).read_encoded_oid());
}

std::optional<GeneralName> as_mailbox(GeneralName name) {
  if (name.form != kOther || type_of(name.value) != kUtf8Mailbox) return std::nullopt;
  constexpr uint8_t kUtf8String = 0x0c;
  der::Reader fields = x509::fields_of(name.value);
  fields.read_encoded_oid();
  return GeneralName{kEmail, x509::unwrap(fields.read(der::kConstructed | 0), kUtf8String)};
}

// An address with only the bits of a mask, and then that mask.
void append_range(std::string& out, std::string_view address, std::string_view mask) {
  for (size_t i = 0; i < mask.size(); ++i) out += static_cast<char>(address[i] & mask[i]);
  out += mask;
}

std::string key_of(GeneralName base) {
  std::string key(as_text(base.value));
  switch (base.form) {
    case kDirectory: return x509::comparable_name(base.value);
    case kOther: return std::string(type_of(base.value));
    case kIp:
      key.clear();
      append_range(key, as_text(base.value), as_text(base.value.last(base.value.size() / 2)));
      return key;
    case kEmail:
    case kDns:
    case kUri:
      if (key.starts_with('@')) key.erase(0, 1);
      if (key.ends_with('.')) key.pop_back();
      fold_case(key, key.rfind('@') + 1);
      return key;
    default: return {};
  }
}

std::string describe(GeneralName name) {
  const std::string quoted =
      " '" + std::string(as_text(name.value).substr(0, kMaxQuotedBytes)) + '\'';
  std::array<char, INET6_ADDRSTRLEN> address{};
  switch (name.form) {
    case kDirectory: return "the name " + x509::quote_name(name.value);
    case kEmail: return "the e-mail address" + quoted;
    case kDns: return "the DNS name" + quoted;
    case kUri: return "the URI" + quoted;
    case kIp:
      if (name.value.size() != 4 && name.value.size() != 16) return "an IP address";
      inet_ntop(name.value.size() == 4 ? AF_INET : AF_INET6, name.value.data(), address.data(),
                address.size());
      return std::string("the IP address ") + address.data();
    default: return "a name of form " + std::to_string(name.form);
  }
}

Failure violation(Reason reason, GeneralName name, const NameConstraints& of, const char* verb) {
  return {reason, "has " + describe(name) + ", which the name constraints of " +
                      x509::quote_name(of.owner) + ' ' + verb};
}

}  // namespace

NameConstraints::NameConstraints(const x509::Certificate& ca, Budget& budget)
    : owner(ca.subject), encoded(ca.name_constraints.value_or(Bytes())) {
  for (const auto& [base, is_excluded, has_distances] : x509::read_subtrees(encoded)) {
    OfForm& form = forms[base.form];
    budget.spend(2 * (Budget::kPerEntry + base.value.size()));
    std::string key = key_of(base);
    // Only for DNS and directory names does the standard let the empty base stand for all.
    const bool is_void = key.empty() && (base.form == kEmail || base.form == kUri ||
                                         (base.form == kDns && !base.value.empty()));
    if (is_void && !is_excluded) key += ' ';  // It permits no host.
    (is_excluded ? form.excluded : form.permitted).insert(key);
    form.has_distances |= has_distances;
    if (base.form == kIp) masks.insert(as_text(base.value.last(base.value.size() / 2)));
    if (base.form == kDns && is_excluded && !key.starts_with('.')) {
      // A wildcard beside an excluded host would stand for that host too.
      form.excluded.insert('*' + key.substr(std::min(key.find('.'), key.size())));
    }
  }
}

// For the host that `text_` ends with. A key that starts with a dot is a domain without the host of
// that name. Only for DNS does one with no dot hold the hosts below it too.
bool NameChecker::list_domains(size_t host, bool is_dns) {
  if (!is_host(std::string_view(text_).substr(host))) return false;
  fold_case(text_, host);
  const size_t first_dot = std::min(text_.find('.', host), text_.size());
  if (text_.find('*', host) < first_dot) {  // "w*" may stand for any label too.
    text_[host] = '*';
    text_.erase(host + 1, first_dot - host - 1);
  }
  keys_.assign({{0, text_.size()}, {host, text_.size()}, {0, 0}});
  for (size_t dot = text_.find('.', host); dot != kNowhere; dot = text_.find('.', dot + 1)) {
    keys_.emplace_back(dot, text_.size());
    if (is_dns) keys_.emplace_back(dot + 1, text_.size());
  }
  return true;
}

void NameChecker::list_prefixes(Bytes name) {
  keys_.emplace_back(0, 0);
  for (der::Reader rdns = x509::fields_of(name); !rdns.at_end();) {
    x509::append_comparable_rdn(text_, rdns.read(der::kSet));
    if (text_.size() != keys_.back().second) keys_.emplace_back(0, text_.size());
  }
}

bool NameChecker::list_ranges(Bytes address, const NameConstraints& constraints) {
  for (const std::string_view mask : constraints.masks) {
    if (mask.size() != address.size()) continue;
    const size_t begin = text_.size();
    append_range(text_, as_text(address), mask);
    keys_.emplace_back(begin, text_.size());
  }
  return address.size() == 4 || address.size() == 16;
}

// False if the name is not well formed.
bool NameChecker::list_keys(GeneralName name, const NameConstraints& constraints) {
  const std::string_view value = as_text(name.value);
  text_.clear();
  keys_.clear();
  switch (name.form) {
    case kDirectory: list_prefixes(name.value); return true;
    case kIp: return list_ranges(name.value, constraints);
    case kDns: text_ = value; return list_domains(0, true);
    case kUri: text_ = host_of(value); return list_domains(0, false);
    case kEmail:
      text_ = value;
      return value.find('@') != kNowhere && value.find_first_of(kEvasive) == kNowhere &&
             list_domains(value.rfind('@') + 1, false);
    case kOther: text_ = type_of(name.value); break;
    default: break;
  }
  keys_.emplace_back(0, text_.size());
  return true;
}

Failure NameChecker::check_name(GeneralName name, Constraints constraints, Budget& budget) {
  const bool is_understood = name.form == kEmail || name.form == kDns || name.form == kDirectory ||
                             name.form == kUri || name.form == kIp;
  for (const NameConstraints* each : constraints) {
    const NameConstraints::OfForm& form = each->forms[name.form];
    budget.spend(Budget::kPerEntry / 8);
    if (form.empty()) continue;
    budget.spend(8 * name.value.size() + (name.form == kIp ? 32 * each->masks.size() : 0));
    if (!list_keys(name, *each)) {
      return violation(Reason::kNameConstraint, name, *each, "do not admit in that spelling");
    }
    const auto is_in = [&](const auto& subtrees) {
      return !subtrees.empty() && std::ranges::any_of(keys_, [&](std::pair<size_t, size_t> key) {
        budget.spend(Budget::kPerEntry + key.second - key.first);
        return subtrees.contains(std::string_view(text_).substr(key.first, key.second - key.first));
      });
    };
    const bool is_excluded = is_in(form.excluded);
    if (is_understood ? form.has_distances : is_excluded || is_in(form.permitted)) {
      return violation(Reason::kUnsupported, name, *each, "bind in a way that is not supported");
    }
    if (is_excluded) return violation(Reason::kNameConstraint, name, *each, "exclude");
    if (is_understood && !form.permitted.empty() && !is_in(form.permitted)) {
      return violation(Reason::kNameConstraint, name, *each, "do not permit");
    }
  }
  return {};
}

Failure NameChecker::check(const x509::Certificate& certificate, bool is_last,
                           Constraints constraints, Budget& budget) {
  Failure failure;
  if (constraints.empty()) return failure;
  bool has_dns_name = false;
  const auto visit = [&](GeneralName name) {
    has_dns_name |= name.form == kDns;
    if (failure.ok()) failure = check_name(name, constraints, budget);
  };
  const auto binds = [&](GeneralName::Form form) {
    return std::ranges::any_of(constraints, [&](auto* each) { return !each->forms[form].empty(); });
  };
  if (!certificate.subject.empty()) visit({kDirectory, certificate.subject});
  if (certificate.alternative_names) {
    x509::for_each_name(x509::unwrap(*certificate.alternative_names, der::kSequence),
                        [&](GeneralName name) {
                          visit(name);
                          if (const std::optional<GeneralName> mailbox = as_mailbox(name))
                            visit(*mailbox);
                        });
  }
  if (binds(kEmail)) {
    x509::for_each_value(certificate.subject, x509::kEmailAddress, [&](std::string_view text) {
      visit({kEmail, as_bytes(text)});
    });
  }
  if (is_last && !has_dns_name && binds(kDns)) {
    x509::for_each_value(certificate.subject, x509::kCommonName, [&](std::string_view text) {
      if (looks_like_host(text)) visit({kDns, as_bytes(text)});
    });
  }
  return failure;
}

}  // namespace gpusign::certs
