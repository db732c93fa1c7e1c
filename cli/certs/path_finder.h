// Finds the paths to every issuer, once, so that a leaf need only be checked against its issuer's.
#pragma once

#include "cli/certs/path.h"

namespace gpusign::certs {

class PathFinder {
 public:
  static constexpr size_t kMaxPaths = 32;  // To one authority.

  PathFinder(const Rules& rules, const Names& names, CrlStore& crls)
      : rules_(rules), names_(names), crls_(crls) {}

  // Gives the authorities their paths, which last until the next call, and weighs the CRLs.
  // `reached` has every certificate that signatures lead to from an anchor.
  void update(std::span<KeptCertificate* const> reached);

  // The checker for the certificates of the input.
  [[nodiscard]] PathChecker checker() const;

 private:
  void search(std::span<KeptCertificate* const> reached, PathChecker checker);
  void try_member(const KeptCertificate& member, const Path* parent, PathChecker& checker);
  void offer(const KeptCertificate& member, const Path* parent, PathChecker& checker,
             Budget& budget);
  void keep(Path path, Budget& budget);
  void explain_the_rest();
  void mark_lacking(Authority& authority);

  const Rules& rules_;
  const Names& names_;
  CrlStore& crls_;

  std::map<const Authority*, std::vector<const KeptCertificate*>> issued_;
  ConstraintCache constraints_;
  uint64_t steps_left_ = 0;
  std::deque<Path> paths_;    // In the order of the search.
  std::vector<Path> flawed_;  // The first to each authority that had no sound one yet.
  std::set<const Authority*> has_flawed_;
};

}  // namespace gpusign::certs
