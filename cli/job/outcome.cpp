#include "cli/job/outcome.h"

#include <numeric>

namespace gpusign {

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kNames = {"valid", "invalid", "error"};
  return kNames[static_cast<size_t>(verdict)];
}

void Tally::add(const Tally& other) {
  for (size_t i = 0; i < by_reason.size(); ++i) by_reason[i] += other.by_reason[i];
  partly_signed += other.partly_signed;
  used_cpu |= other.used_cpu;
  used_gpu |= other.used_gpu;
}

uint64_t Tally::records() const {
  return std::accumulate(by_reason.begin(), by_reason.end(), uint64_t{0});
}

uint64_t Tally::count(Verdict verdict) const {
  uint64_t total = 0;
  for (size_t i = 0; i < by_reason.size(); ++i) {
    if (kReasons[i].verdict == verdict) total += by_reason[i];
  }
  return total;
}

Exit Tally::exit_status() const {
  if (count(Verdict::kError) != 0) return Exit::kBadInput;
  return count(Verdict::kInvalid) != 0 ? Exit::kInvalid : Exit::kOk;
}

}  // namespace gpusign
