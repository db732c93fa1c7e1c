#include "gpu/base/instruction_set.h"

#include <algorithm>
#include <atomic>
#include <string>

#include "gpu/base/engine_error.h"

namespace gpusign {
namespace {

std::atomic<InstructionSet>& in_use() {
  static std::atomic set =
      *std::find_if(kInstructionSets.rbegin(), kInstructionSets.rend(), can_run);
  return set;
}

}  // namespace

std::string_view name_of(InstructionSet set) {
  constexpr std::array<std::string_view, 4> kNames = {"scalar", "avx2", "avx512", "neon"};
  return kNames.at(static_cast<size_t>(set));
}

bool can_run(InstructionSet set) {
#if defined(__x86_64__)
  // These are the extensions that the compiler may use under Highway's targets. The builtins also
  // check that the operating system saves the vector registers.
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2");
  if (set == InstructionSet::kAvx2) return avx2;
  if (set == InstructionSet::kAvx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  }
#elif defined(__aarch64__)
  if (set == InstructionSet::kNeon) return true;
#endif
  return set == InstructionSet::kScalar;
}

InstructionSet instruction_set_in_use() { return in_use(); }

void force_instruction_set(InstructionSet set) {
  if (!can_run(set)) throw EngineError("this processor cannot run " + std::string(name_of(set)));
  in_use() = set;
}

}  // namespace gpusign
