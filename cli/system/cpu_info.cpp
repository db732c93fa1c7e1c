#include "cli/system/cpu_info.h"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <sstream>
#include <thread>

#include "cli/system/errors.h"
#include "gpu/base/instruction_set.h"

namespace gpusign {

long quota_cores(const std::string& root) {
  long cores = LONG_MAX;
  // A container may see its own group at the top of the mount, whatever its path.
  std::stringstream groups;
  groups << "0::/\n0:cpu:/\n" << std::ifstream(root + "/proc/self/cgroup").rdbuf();
  groups.clear();
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool v1 = !controllers.empty();
    if (v1 && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (v1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
    for (; path.starts_with('/'); path.erase(path.rfind('/'))) {
      // With no limit, the quota reads "max" in version 2 and -1 in version 1.
      long quota = 0;
      long period = 0;
      std::ifstream(mount + path + (v1 ? "/cpu.cfs_quota_us" : "/cpu.max")) >> quota >> period;
      if (v1) std::ifstream(mount + path + "/cpu.cfs_period_us") >> period;
      if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
    }
  }
  return cores;
}

unsigned usable_cores() {
  cpu_set_t allowed;
  const long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? CPU_COUNT(&allowed)
                         : static_cast<long>(std::thread::hardware_concurrency());
  return static_cast<unsigned>(std::max(std::min(cores, quota_cores("")), 1L));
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
  throw UsageError("GPUSIGN_ISA is '" + std::string(wanted) + "', which is none of " + names);
}

}  // namespace gpusign
