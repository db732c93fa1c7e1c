#pragma once

#include <string>

namespace gpusign {

// How many cores this process may keep busy, given its affinity and its container's quota.
unsigned usable_cores();

std::string cpu_model();

// Forces the instruction set that GPUSIGN_ISA names, if it names one.
void obey_isa_variable();

}  // namespace gpusign
