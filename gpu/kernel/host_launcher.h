#pragma once

#include "gpu/kernel/kernel.h"
#include "gpu/math/team.h"

namespace gpusign {

// The CPU's launcher. It runs a kernel at once on the calling thread, with teams of one lane.
struct HostLauncher {
  static constexpr uint32_t kWarpSize = 1;
  static constexpr uint32_t kFewestWarps = 1;

  template <class Kernel, class Arguments>
  static void launch(Queue /*queue*/, const Arguments& wave, uint32_t count) {
    typename Kernel::Shared shared;
    for (uint32_t index = 0; index < count; ++index) Kernel::run(SoloTeam{}, wave, index, shared);
    if constexpr (Kernel::kSecret) explicit_bzero(&shared, sizeof shared);
  }
};

}  // namespace gpusign
