// Name constraints (RFC 5280, 4.2.1.10, and 6.1.3 (b) and (c)).
//
// A subtree is stored under one key, and a name gives the keys of all the subtrees that could hold
// it: a host gives its domains, and a directory name its prefixes. So a check costs as much as the
// name is long, however many subtrees there are.
#pragma once

#include <map>
#include <set>

#include "cli/certs/budget.h"
#include "cli/job/outcome.h"
#include "formats/x509/extensions.h"
#include "formats/x509/x509.h"

namespace gpusign::certs {

// One CA's extension.
struct NameConstraints {
  struct OfForm {
    [[nodiscard]] bool empty() const { return permitted.empty() && excluded.empty(); }

    std::set<std::string, std::less<>> permitted;
    std::set<std::string, std::less<>> excluded;
    bool has_distances = false;
  };

  // The CA has the extension, and outlives this.
  NameConstraints(const x509::Certificate& ca, Budget& budget);

  Bytes owner;    // The CA's subject.
  Bytes encoded;  // The extension's value.
  std::array<OfForm, x509::GeneralName::kForms> forms;
  std::set<std::string_view> masks;  // Those of its ranges of addresses.
};

// Those of the CAs on sound paths. They take many times their encoding, so no other CA gets any.
using ConstraintCache = std::map<const x509::Certificate*, NameConstraints>;

// Checks the names of certificates. Each thread has its own, for the buffers.
class NameChecker {
 public:
  using Constraints = std::span<const NameConstraints* const>;

  // Throws der::Error if an alternative name is malformed. In the `last` certificate of a path, a
  // common name that looks like a host is a DNS name unless there are others.
  Failure check(const x509::Certificate& certificate, bool is_last, Constraints constraints,
                Budget& budget);

 private:
  Failure check_name(x509::GeneralName name, Constraints constraints, Budget& budget);
  bool list_keys(x509::GeneralName name, const NameConstraints& constraints);
  bool list_domains(size_t host, bool is_dns);
  void list_prefixes(Bytes name);
  bool list_ranges(Bytes address, const NameConstraints& constraints);

  std::string text_;
  std::vector<std::pair<size_t, size_t>> keys_;  // Where each begins and ends in `text_`.
};

}  // namespace gpusign::certs
