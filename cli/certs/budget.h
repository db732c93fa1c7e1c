// A bound on the work that constraints, policies and CRLs can cause.
#pragma once

#include <cstdint>

namespace gpusign::certs {

struct OverBudget {};

// Work is counted in steps, each of which takes about a nanosecond and at most a byte of memory.
class Budget {
 public:
  static constexpr uint64_t kForOneCertificate = uint64_t{1} << 24;
  static constexpr uint64_t kPerEntry = 128;  // To find or add one in a table.

  explicit Budget(uint64_t steps) : left_(steps) {}

  // Throws OverBudget if there are not so many left.
  void spend(uint64_t steps) {
    if (steps > left_) throw OverBudget();
    left_ -= steps;
  }

  [[nodiscard]] uint64_t left() const { return left_; }

 private:
  uint64_t left_;
};

}  // namespace gpusign::certs
