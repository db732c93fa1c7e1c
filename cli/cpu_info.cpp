#include "cli/cpu_info.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "cli/diagnostics.h"
#include "gpu/instruction_set.h"

namespace gpusign {

unsigned usable_cores() {
  cpu_set_t allowed;
  long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                   ? CPU_COUNT(&allowed)
                   : static_cast<long>(std::thread::hardware_concurrency());

  // A container may see every core of its host and be throttled to a few. No limit reads "max".
  long quota = 0;
  long period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, (quota + period - 1) / period);
  }
  return static_cast<unsigned>(std::max(cores, 1L));
}

std::string cpu_model() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

void obey_isa_variable() {
  const char* wanted = std::getenv("GPUSIGN_ISA");
  if (wanted == nullptr || *wanted == '\0') return;
  std::string names;
  for (const InstructionSet set : kInstructionSets) {
    if (name_of(set) == wanted) return force_instruction_set(set);
    names += (names.empty() ? "" : ", ") + std::string(name_of(set));
  }
  throw UsageError("GPUSIGN_ISA is '" + printable(wanted) + "', which is none of " + names);
}

}  // namespace gpusign
