#pragma once

namespace gpusign {

// A kernel that is compiled like all the others, and is quick to load.
const void* probe_kernel();

}  // namespace gpusign
