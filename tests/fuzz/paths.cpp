// Path building, constraints and CRL scope. The input is a byte of options, and then certificates
// and CRLs in DER; the first certificate is the anchor. Every signature is taken to verify.
#include <algorithm>

#include "cli/certs/path_finder.h"
#include "formats/x509/oid_names.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

using namespace certs;

constexpr size_t kMostCertificates = 8;  // Few enough to try every path.

Rules rules_of(uint8_t options) {
  Rules rules;
  rules.time = 1893456000;  // The start of 2030.
  rules.requires_crl = (options & 1) != 0;
  rules.allows_precertificates = (options & 2) != 0;
  if ((options & 4) != 0) rules.purpose = Purpose::parse("server");
  if ((options & 8) != 0) rules.policies.insert(x509::parse_oid("2.999.1").value_or(""));
  if ((options & 16) != 0) rules.days_to_last = 365;
  return rules;
}

std::vector<Bytes> values_in(Bytes input) {
  std::vector<Bytes> values;
  try {
    for (der::Reader reader(input); !reader.at_end();) values.push_back(reader.read_any().whole);
  } catch (const der::Error&) {
    return values;
  }
  return values;
}

class Pki {
 public:
  Pki(const Rules& rules, std::span<const Bytes> values) : finder_(rules, names_, crls_) {
    for (const Bytes value : values) add(value, rules);
    link();
    finder_.update(reached_);
  }

  // The certificates that have a sound path, once their verdicts have been checked.
  std::set<std::string> valid() {
    std::set<std::string> found;
    for (const KeptCertificate* member : reached_) {
      if (member->is_anchor) continue;
      const bool by_finder = has_kept_path(*member);
      PathChecker checker = finder_.checker();
      const bool by_search =
          reaches(*member, checker.extend(members_.front(), nullptr, constraints_, budget_));
      require(by_search || !by_finder, "a path that is found is sound");
      require(by_finder || !by_search || !is_exact(), "no sound path is missed");
      if (by_finder) found.emplace(as_text(member->certificate.tbs));
    }
    return found;
  }

  // Mappings in a loop can make a longer path the better one, which the finder does not look for.
  [[nodiscard]] bool is_exact() const {
    const auto maps = [](const KeptCertificate* one) {
      return one->certificate.policy_mappings.has_value();
    };
    const auto lacks = [](const KeptCertificate* one) { return one->authority->lacks_paths; };
    return std::ranges::none_of(reached_, maps) && std::ranges::none_of(reached_, lacks);
  }

 private:
  void add(Bytes value, const Rules& rules) {
    try {
      if (x509::looks_like_crl(value)) {
        crls_.add(value, "file", rules, names_);
      } else if (members_.size() < kMostCertificates) {
        members_.emplace_back(value, rules, names_);
      }
    } catch (const der::Error&) {
      return;
    }
  }

  void reach(KeptCertificate& member) {
    auto& authority = member.subject->keys[as_text(member.certificate.key_info)];
    if (!authority)
      authority = std::make_unique<Authority>(member.certificate, reached_.size() + 1);
    member.authority = authority.get();
    reached_.push_back(&member);
  }

  void link() {
    if (members_.empty()) return;
    members_.front().is_anchor = true;
    reach(members_.front());
    for (size_t round = 0; round < members_.size(); ++round) {
      for (KeptCertificate& member : members_) {
        if (member.authority == nullptr && !member.issuer->keys.empty()) reach(member);
      }
    }
    const auto sign = [](Kept& kept) {
      for (const auto& [info, key] : kept.issuer->keys) kept.link.record(*key, nullptr);
    };
    for (KeptCertificate& member : members_) {
      if (!member.is_anchor) sign(member);
    }
    for (RevocationList& list : crls_.lists()) sign(list);
  }

  bool passes(const KeptCertificate& member, const Path& path) {
    const Outcome outcome =
        finder_.checker().check_last(member.certificate, *member.issuer, &path, budget_);
    require((outcome.stage == Outcome::kPassed) == outcome.finding.problem.ok(),
            "a failure has a reason");
    if (outcome.revocation.status == Revocation::kRevoked) {
      const auto holds_serial = [&](const RevocationList& list) {
        return as_text(list.crl.entries).find(as_text(member.certificate.serial)) !=
               std::string::npos;
      };
      require(std::ranges::any_of(crls_.lists(), holds_serial), "only what is listed is revoked");
    }
    return outcome.stage == Outcome::kPassed;
  }

  bool has_kept_path(const KeptCertificate& member) {
    return std::ranges::any_of(member.link.signers, [&](const Authority* signer) {
      return std::ranges::any_of(signer->paths,
                                 [&](const Path* path) { return passes(member, *path); });
    });
  }

  // Tries every way on from `path`.
  // NOLINTNEXTLINE(misc-no-recursion)
  bool reaches(const KeptCertificate& goal, const Path& path) {
    if (!path.flaw.problem.ok()) return false;
    if (goal.issuer == path.last->subject && passes(goal, path)) return true;
    return std::ranges::any_of(
        reached_, [&](const KeptCertificate* next) {  // NOLINT(misc-no-recursion)
          return !next->is_anchor && next->issuer == path.last->subject &&
                 !path.passes(*next->authority) &&
                 reaches(goal, finder_.checker().extend(*next, &path, constraints_, budget_));
        });
  }

  Names names_;
  CrlStore crls_;
  PathFinder finder_;
  ConstraintCache constraints_;
  std::deque<KeptCertificate> members_;
  std::vector<KeptCertificate*> reached_;
  Budget budget_{4 * Budget::kForOneCertificate};
};

}  // namespace

void paths(std::string_view input) {
  if (input.empty()) return;
  const Rules rules = rules_of(input.front());
  const std::vector<Bytes> values = values_in(as_bytes(input.substr(1)));
  try {
    Pki forwards(rules, values);
    const std::set<std::string> valid = forwards.valid();
    std::vector<Bytes> reordered;
    std::ranges::remove_copy_if(values, std::back_inserter(reordered), x509::looks_like_crl);
    std::copy_if(values.rbegin(), values.rend(), std::back_inserter(reordered),
                 x509::looks_like_crl);
    require(Pki(rules, reordered).valid() == valid || !forwards.is_exact(),
            "the order of the CRLs changes no verdict");
  } catch (const OverBudget&) {
    return;
  }
}

}  // namespace gpusign::fuzz
