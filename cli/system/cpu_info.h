#pragma once

#include <string>

namespace gpusign {

// The least CPU quota of this process's cgroup and those above it, version 1 or 2, rounded up to
// whole cores. LONG_MAX if there is none. /proc and /sys are looked for in `root`.
long quota_cores(const std::string& root);

// How many cores this process may keep busy, given its affinity and its quota.
unsigned usable_cores();

std::string cpu_model();

// Forces the instruction set that GPUSIGN_ISA names, if it names one.
void obey_isa_variable();

}  // namespace gpusign
